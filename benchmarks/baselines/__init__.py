"""What Samesku is compared with."""
