"""What every other package uses: errors, limits, numbers, arrays and the addresses of cells."""
