"""URNs, records, patches and aspects. The aspect types are in `airflow_provider_metahub.model.aspects`."""

from typing import TYPE_CHECKING

from airflow_provider_metahub._lazy import lazy_exports

if TYPE_CHECKING:
    from airflow_provider_metahub.model.changes import (
        GenericAspect,
        MetadataChangeEvent,
        MetadataChangeProposal,
        MetadataChangeProposalWrapper,
        Snapshot,
    )
    from airflow_provider_metahub.model.intake import to_proposals as to_proposals
    from airflow_provider_metahub.model.patches import (
        JobLineagePatch,
        OwnersPatch,
        PropertiesPatch,
        TagsPatch,
        TermsPatch,
        UpstreamLineagePatch,
        hard_delete,
        soft_delete,
    )
    from airflow_provider_metahub.model.proposal import Proposal
    from airflow_provider_metahub.model.urns import (
        Urn,
        make_container_urn,
        make_data_flow_urn,
        make_data_job_urn,
        make_data_job_urn_with_flow,
        make_data_platform_urn,
        make_dataplatform_instance_urn,
        make_dataset_urn,
        make_dataset_urn_with_platform_instance,
        make_domain_urn,
        make_group_urn,
        make_guid,
        make_process_instance_urn,
        make_schema_field_urn,
        make_tag_urn,
        make_term_urn,
        make_user_urn,
    )
else:
    __getattr__ = lazy_exports(
        __name__,
        {
            "changes": "GenericAspect MetadataChangeEvent MetadataChangeProposal MetadataChangeProposalWrapper "
            "Snapshot",
            "intake": "to_proposals",
            "patches": "JobLineagePatch OwnersPatch PropertiesPatch TagsPatch TermsPatch UpstreamLineagePatch "
            "hard_delete soft_delete",
            "proposal": "Proposal",
            "urns": "Urn make_container_urn make_data_flow_urn make_data_job_urn make_data_job_urn_with_flow "
            "make_data_platform_urn make_dataplatform_instance_urn make_dataset_urn "
            "make_dataset_urn_with_platform_instance make_domain_urn make_group_urn make_guid "
            "make_process_instance_urn make_schema_field_urn make_tag_urn make_term_urn make_user_urn",
        },
    )

__all__ = [
    "GenericAspect",
    "JobLineagePatch",
    "MetadataChangeEvent",
    "MetadataChangeProposal",
    "MetadataChangeProposalWrapper",
    "OwnersPatch",
    "PropertiesPatch",
    "Proposal",
    "Snapshot",
    "TagsPatch",
    "TermsPatch",
    "UpstreamLineagePatch",
    "Urn",
    "hard_delete",
    "make_container_urn",
    "make_data_flow_urn",
    "make_data_job_urn",
    "make_data_job_urn_with_flow",
    "make_data_platform_urn",
    "make_dataplatform_instance_urn",
    "make_dataset_urn",
    "make_dataset_urn_with_platform_instance",
    "make_domain_urn",
    "make_group_urn",
    "make_guid",
    "make_process_instance_urn",
    "make_schema_field_urn",
    "make_tag_urn",
    "make_term_urn",
    "make_user_urn",
    "soft_delete",
]
