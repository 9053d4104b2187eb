"""Speed, memory and regret, tracked from commit to commit by asv."""
