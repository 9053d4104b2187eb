"""Masters, which select among base policies."""
