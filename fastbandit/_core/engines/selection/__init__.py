"""Masters, which select among base engines."""
