"""A transformer for the official package that moves every dataset from PROD to DEV."""

from datahub.ingestion.api.transform import Transformer


class ToDev(Transformer):
    @classmethod
    def create(cls, options, ctx):
        return cls()

    def transform(self, envelopes):
        for envelope in envelopes:
            if getattr(envelope.record, "entityType", None) == "dataset":
                envelope.record.entityUrn = envelope.record.entityUrn.replace(",PROD)", ",DEV)")
            yield envelope
