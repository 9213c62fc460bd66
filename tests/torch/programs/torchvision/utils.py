def make_grid(pictures, padding=2):
    count, channels, height, width = pictures.shape
    grid = pictures.new_zeros(channels, height + 2 * padding, count * (width + padding) + padding)
    for at, picture in enumerate(pictures):
        grid.narrow(1, padding, height).narrow(2, at * (width + padding) + padding, width).copy_(picture)
    return grid
