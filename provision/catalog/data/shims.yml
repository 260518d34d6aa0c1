# Names that a package removed, though it still has the same thing under another name. A recipe's `shims` bring them
# back. Each key is an entry under `removed` in api_changes.yml, and its code runs in a new module. If that defines the
# key's last word, the name stands for that value; if not, for the new module. The code must run on Python 3.7.

torch._overrides: from torch import overrides as _overrides
torch._six: |
  import collections.abc as container_abcs
  from math import inf, nan
  string_classes, int_classes = (str, bytes), int
  PY2, PY3, PY37 = False, True, True
torch._six.container_abcs: import collections.abc as container_abcs
torch._six.int_classes: int_classes = int
torch._utils._accumulate: from itertools import accumulate as _accumulate
torch.autograd.gradcheck.zero_gradients: |
  import torch
  def zero_gradients(tensors):
      if not torch.is_tensor(tensors):
          for one in tensors:
              zero_gradients(one)
      elif tensors.grad is not None:
          tensors.grad.detach_().zero_()
torch.nn.functional._pad: from torch.nn.functional import pad as _pad
torch.nn.modules.linear._LinearWithBias: >-
  from torch.nn.modules.linear import NonDynamicallyQuantizableLinear as _LinearWithBias
# transformers 3 imports this text of a warning.
torch.optim.lr_scheduler.SAVE_STATE_WARNING: SAVE_STATE_WARNING = ""

torchvision.models.resnet.model_urls: &model_urls |
  import sys
  family = vars(sys.modules[__name__.rpartition(".")[0]])
  model_urls = {
      name[:-8].lower(): weights.IMAGENET1K_V1.url for name, weights in family.items() if name.endswith("_Weights")
  }
torchvision.models.vgg.model_urls: *model_urls
torchvision.models.utils: from torch.hub import load_state_dict_from_url
torchvision.transforms.RandomSizedCrop: from torchvision.transforms import RandomResizedCrop as RandomSizedCrop
torchvision.transforms.Scale: from torchvision.transforms import Resize as Scale
torchvision.transforms.functional._get_image_size: >-
  from torchvision.transforms.functional import get_image_size as _get_image_size
torchvision.transforms.functional._get_image_num_channels: >-
  from torchvision.transforms.functional import get_image_num_channels as _get_image_num_channels
torchvision.transforms.functional_pil: from torchvision.transforms import _functional_pil as functional_pil
torchvision.transforms.functional_tensor: from torchvision.transforms import _functional_tensor as functional_tensor
# DETR's descendants take torchvision 0.15 for 0.1, and then import these two.
torchvision.ops._new_empty_tensor: |
  def _new_empty_tensor(x, shape):
      return x.new_empty(shape)
torchvision.ops.misc._output_size: |
  def _output_size(dim, input, size, scale_factor):
      if size is not None:
          return size
      factors = scale_factor if isinstance(scale_factor, (list, tuple)) else [scale_factor] * dim
      return [int(length * factor) for length, factor in zip(input.shape[2:], factors)]

numpy.bool: from builtins import bool
numpy.complex: from builtins import complex
numpy.float: from builtins import float
numpy.int: from builtins import int
numpy.long: long = int
numpy.object: from builtins import object
numpy.str: from builtins import str
numpy.unicode: unicode = str
numpy.Inf: from numpy import inf as Inf
numpy.NaN: from numpy import nan as NaN
numpy.infty: from numpy import inf as infty
numpy.float_: from numpy import float64 as float_
numpy.product: from numpy import prod as product
numpy.trapz: from numpy import trapezoid as trapz
