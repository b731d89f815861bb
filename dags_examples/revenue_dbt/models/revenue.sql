select countries.name as country, sum(amount) as total
from {{ ref("orders") }}
join {{ ref("countries") }} on code = country_code
group by countries.name
