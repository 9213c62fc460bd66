"""Which module has which operators. A page compiles what it imports, so a model loads only those it uses."""

OWN_DOMAIN = "pywebgl"  # of the steps that are added to a model as it loads
_DOMAINS = {"com.microsoft": "microsoft", "ai.onnx.ml": "classical", OWN_DOMAIN: "casts"}
_APART = {  # from the rest of their domains
    "microsoft_attention": "Attention GroupQueryAttention MultiHeadAttention RotaryEmbedding",
    "trees": "TreeEnsemble TreeEnsembleClassifier TreeEnsembleRegressor Trees",
    "linear_algebra": "Linear",
    "quantized": "DequantizeRows",
    "recurrent": "DynamicQuantizeLSTM",
}

_NAMES = {
    "activations": "Celu Elu GeGLU Gelu HardSigmoid HardSwish Hardmax LeakyRelu LogSoftmax Mish PRelu Relu "
    "Selu Shrink Sigmoid Softmax Softplus Softsign SwiGLU Swish ThresholdedRelu",
    "arithmetic": "Abs Acos Acosh Add And Asin Asinh Atan Atanh BitShift BitwiseAnd BitwiseNot BitwiseOr "
    "BitwiseXor Ceil Clip Cos Cosh Div Equal Erf Exp Expm1 Floor Greater GreaterOrEqual "
    "IsInf IsNaN Less LessOrEqual Log Log1p Max Mean Min Mod Mul Neg Not Or Pow Reciprocal "
    "Round Sign Sin Sinh Sqrt Sub Sum Tan Tanh Where Xor",
    "attention": "Attention LinearAttention RotaryEmbedding",
    "casts": "BitCast Cast CastLike",
    "control": "If Loop Scan SequenceMap",
    "convolution": "CausalConvWithState Col2Im Conv ConvTranspose",
    "detection": "MaxRoiPool NonMaxSuppression RoiAlign",
    "indexing": "GatherElements GatherND Scatter ScatterElements ScatterND TensorScatter",
    "linear_algebra": "Det Einsum Gemm GroupedMatMul MatMul",
    "losses": "NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss",
    "normalization": "BatchNormalization GroupNormalization InstanceNormalization LRN LayerNormalization "
    "LpNormalization MeanVarianceNormalization RMSNormalization "
    "SimplifiedLayerNormalization",
    "packing": "Pack Unpack",
    "pooling": "AveragePool GlobalAveragePool GlobalLpPool GlobalMaxPool LpPool MaxPool MaxUnpool",
    "quantized": "ConvInteger DequantizeLinear DynamicQuantizeLinear MatMulInteger QLinearConv "
    "QLinearMatMul QuantizeLinear",
    "random": "Bernoulli Dropout Multinomial RandomNormal RandomNormalLike RandomUniform RandomUniformLike",
    "rearranging": "CenterCropPad DepthToSpace EyeLike OneHot Pad ReverseSequence SpaceToDepth Trilu",
    "recurrent": "GRU LSTM RNN",
    "reductions": "ArgMax ArgMin CumProd CumSum LogCumSumExp ReduceL1 ReduceL2 ReduceLogSum "
    "ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum ReduceSumSquare",
    "resize": "Resize Upsample",
    "sampling": "AffineGrid DeformConv GridSample",
    "selection": "Compress NonZero TopK Unique",
    "sequences": "ConcatFromSequence Optional OptionalGetElement OptionalHasElement SequenceAt "
    "SequenceConstruct SequenceEmpty SequenceErase SequenceInsert SequenceLength "
    "SplitToSequence",
    "shapes": "Concat Constant ConstantOfShape Expand Flatten Gather Identity Range Reshape Shape Size "
    "Slice Split Squeeze Tile Transpose Unsqueeze",
    "signal": "BlackmanWindow DFT HammingWindow HannWindow MelWeightMatrix STFT",
    "text": "TfIdfVectorizer",
}
_MODULE_OF = {name: module for module, names in _NAMES.items() for name in names.split()}


def module_of(domain: str, name: str) -> str | None:
    if not domain:
        return _MODULE_OF.get(name)
    return next((module for module, names in _APART.items() if name in names.split()), _DOMAINS.get(domain))
