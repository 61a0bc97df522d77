"""From raw failures to findings: confirming, shrinking, merging and explaining them."""
