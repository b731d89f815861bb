"""The part of DataHub's GraphQL API that its pages, search, the circuit breakers and `metahub check` use."""
