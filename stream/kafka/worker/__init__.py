"""The Faust app, and the monitor that it drives."""
