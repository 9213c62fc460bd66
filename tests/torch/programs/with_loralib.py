"""loralib: subclasses of the layers that freeze their weights, and merge the update into them in `eval`."""

import loralib as lora
import torch
from torch import nn

model = nn.Sequential(
    lora.Embedding(11, 8, r=2),
    lora.MergedLinear(8, 12, r=2, enable_lora=[True, False, True]),
    nn.Tanh(),
    lora.Linear(12, 11, r=2, lora_alpha=4),
)
lora.mark_only_lora_as_trainable(model, bias="lora_only")
print(model, [name for name, x in model.named_parameters() if x.requires_grad])
tokens = torch.randint(11, (4, 6))
optimizer = torch.optim.AdamW([x for x in model.parameters() if x.requires_grad], lr=0.02)

for _ in range(10):
    loss = nn.functional.cross_entropy(model(tokens[:, :-1]).transpose(1, 2), tokens[:, 1:])
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()

torch.save(lora.lora_state_dict(model), "update.pt")
print(model.load_state_dict(torch.load("update.pt"), strict=False))
merged = model.eval()(tokens)
