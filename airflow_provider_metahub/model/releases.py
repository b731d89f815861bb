"""What DataHub's releases have added since 1.3, the oldest that we support. The generated model is that of 1.7."""

Release = tuple[int, int]

OLDEST: Release = (1, 3)

_DOCUMENTED = (
    "chart container dashboard dataFlow dataJob dataset mlFeature mlFeatureTable mlModel mlModelGroup notebook"
)
# Each word is a type of entity, or `type.aspect`. A release counts with its latest patch release.
_ADDED: dict[Release, str] = {
    (1, 4): "dataHubFile document dataset.assetSettings",
    (1, 6): f"""
        agentSkill aiAgent api lifecycleStageType metric repository semanticModel service
        application.applicationLineage assertion.ownership dashboard.access dataProduct.deprecation
        document.documentUsageStatistics domain.deprecation glossaryNode.domains glossaryTerm.displayProperties
        incident.incidentExternalLinks incident.incidentNotes
        {" ".join(f"{kind}.documentation" for kind in _DOCUMENTED.split())}""",
    (1, 7): f"""
        searchTemplate assertion.assertionNote assertion.assertionRunSummary chart.upstreamMetrics
        dashboard.upstreamMetrics dataset.aliases dataset.semanticModelProperties dataset.storageFeatures
        dataset.upstreamMetrics dataset.usageFeatures document.semanticText glossaryNode.applications
        glossaryNode.globalTags glossaryTerm.globalTags metric.aiContext mlFeature.incidentsSummary
        mlFeatureTable.incidentsSummary mlModel.incidentsSummary schemaField.aiContext schemaField.domains
        schemaField.incidentsSummary schemaField.ownership schemaField.semanticFieldAnnotation semanticModel.aiContext
        {" ".join(f"{kind}.dataProducts" for kind in (*_DOCUMENTED.split(), "document", "mlPrimaryKey"))}""",
}
_FIRST = {name: release for release, names in _ADDED.items() for name in names.split()}


def first_release(entity_type: str, aspect_name: str = "") -> Release:
    """The first supported release that has this type of entity, or this aspect on it."""
    return _FIRST.get(f"{entity_type}.{aspect_name}") or _FIRST.get(entity_type, OLDEST)
