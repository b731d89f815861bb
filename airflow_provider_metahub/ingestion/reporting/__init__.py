"""What a run says about itself: the source's report, the summary, report files and the ingestion history."""
