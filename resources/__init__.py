"""Icons, samples, lessons and translations."""
