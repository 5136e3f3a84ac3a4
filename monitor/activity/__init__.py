"""What an object's burns and the course of its orbit amount to."""
