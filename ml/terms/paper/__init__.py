"""The BERT models and misjudgment inspection of Zhou et al. (2023), doi:10.4103/2311-8571.378171."""
