"""What every view draws with: colour scales, pooling, fonts, and the numbers and marks in cells."""
