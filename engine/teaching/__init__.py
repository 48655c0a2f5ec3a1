"""What the Inside, Play and Lessons panels show and check, with no Qt."""
