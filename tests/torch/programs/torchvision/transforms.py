import torch


class ToTensor:
    def __call__(self, picture):
        return torch.from_numpy(picture).permute(2, 0, 1).contiguous().to(torch.get_default_dtype()).div(255)


class Normalize:
    def __init__(self, mean, std):
        self.mean, self.std = (torch.as_tensor(x).view(-1, 1, 1) for x in (mean, std))

    def __call__(self, picture):
        return picture.clone().sub_(self.mean).div_(self.std)


class Compose:
    def __init__(self, transforms):
        self.transforms = transforms

    def __call__(self, picture):
        for transform in self.transforms:
            picture = transform(picture)
        return picture
