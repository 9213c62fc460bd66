"""Every file that the project downloads, with its hash. A new asset is one row of `PINS`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Pin:
    url: str
    sha256: str
    module: str | None = None  # for a wheel: the import that makes a test page install it


def npm(package: str, version: str, sha256: str) -> Pin:
    return Pin(f"https://registry.npmjs.org/{package}/-/{package.split('/')[-1]}-{version}.tgz", sha256)


def pypi(link: str, module: str | None = None) -> Pin:
    """`link` is what follows `/packages/` in the file's link on pypi.org/simple, `#sha256=` included."""
    path, sha256 = link.split("#sha256=")
    return Pin(f"https://files.pythonhosted.org/packages/{path}", sha256, module)


def hugging_face(repo: str, commit: str, path: str, sha256: str) -> Pin:
    return Pin(f"https://huggingface.co/{repo}/resolve/{commit}/{path}", sha256)


# ruff: noqa: E501
# fmt: off
PINS: dict[str, Pin] = {
    "pyodide": npm("pyodide", "314.0.8", "9a52704e0ae5b07aaacb8e4fed9f1658e8024694a078695ea45ac79dee4cefcb"),

    # What pywebgl.models renders chat templates with. It also uses "tokenizers-js".
    "jinja-js": npm("@huggingface/jinja", "0.5.13", "f191fb8332ae4d5cdf73682ced93ccc58c25021cf338ae0795f7652985c2c0e1"),

    # What `build`, `serve` and `run` start on the host: pip resolves an app's requirements, and Deno runs Pyodide to compile bytecode.
    "pip": pypi("81/58/267b69da183283de67d6f1567dca30b7725f556a5a96451a096e426097e4/pip-26.3.1-py3-none-any.whl#sha256=5a08f47025d7d2502ca1434017098ba9ad26ab253cbfde8065aa4accc0d22afb"),
    "deno-darwin-arm64": pypi("c1/37/82b69b6a0c50883defeaa7c568ed42f3e28f19591ccbf739abddda34ddd5/deno-2.9.9-py3-none-macosx_11_0_arm64.whl#sha256=587a79f0ea985e6515b4955c6cb03afd634ee7c4e4ac9eca068dc5b37bd0e69b"),
    "deno-darwin-x64": pypi("c3/7e/6a1932bff9fffc87550e270c111a78c3bccddda6525eb1974bd0b338a137/deno-2.9.9-py3-none-macosx_10_12_x86_64.whl#sha256=11b9e12f11afccf78349357ac350db09f48e0c2573a81cc917e8557b513a3c71"),
    "deno-linux-arm64": pypi("b5/a6/cee71059df68963eb391fbf6af7f572d09d1c4fecdbe948d8ce8346b1270/deno-2.9.9-py3-none-manylinux_2_27_aarch64.whl#sha256=f693a51b9181a30ec4d5c93dbe56783663a0557ba2c7cba45115cbf35d1d48bc"),
    "deno-linux-x64": pypi("d1/d1/e97843a769023a315459335844cc5d7115def922495986886d8b8d7a8e5a/deno-2.9.9-py3-none-manylinux_2_27_x86_64.whl#sha256=f7ecb463b29d75a766566ef8cb70b1c0ca22985c99e6039fcf1155157eaf3cd1"),
    "deno-win32-x64": pypi("5a/aa/f8f76843188ee0d77fc1e22b1aa0951f03cf736f16438a63456b71311fd9/deno-2.9.9-py3-none-win_amd64.whl#sha256=76e2b0446b16010c93a6e21c7f690d6111056e9f072bcb2dc21731fe1654d22b"),

    # Wheels for the page.
    "array-api-compat": pypi("d0/09/cab56a48b7e83609831c96f36658f9e30421877875071f2413eb591cf756/array_api_compat-1.16.0-py3-none-any.whl#sha256=0464934d7d5f1e9b728b2e248da52400630b1fcb46b70073eab3c7ae084290aa", "array_api_compat"),
    "array-api-extra": pypi("0c/09/9e5abe76448ceb2cbb4c9608ac152b7fa1f4eadc6e29410358d5a4f3af66/array_api_extra-0.12.0-py3-none-any.whl#sha256=b78b902a19c69e8b067912bbea3b2b450d98430b8475070c98fe6e6e5b6fe073", "array_api_extra"),
    "einops": pypi("2a/09/f8d8f8f31e4483c10a906437b4ce31bdf3d6d417b73fe33f1a8b59e34228/einops-0.8.2-py3-none-any.whl#sha256=54058201ac7087911181bfec4af6091bb59380360f069276601256a76af08193", "einops"),
    "hypothesis": pypi("82/db/429006ab07b8843ce6ed32de4ddc976f1c59dd44ce8d798dc43abaf89261/hypothesis-6.177.3-cp314-cp314-pyemscripten_2026_0_wasm32.whl#sha256=be5175826f8251ce0e3313245df72b1f0f3a81142c9cfc40b0eb58c8398a2bbe", "hypothesis"),
    "iniconfig": pypi("56/43/4ca9e49d27a1fcf6bece6f6aec0ea46bb9112489b93d4b688fb415457bdb/iniconfig-2.3.1-py3-none-any.whl#sha256=9121e2c1fdb355232495be3194c8dfe87ccc2d5dee45947b78e68f499790d7a7", "iniconfig"),
    "numpy": pypi("17/b2/61f2d05541958d904dd53fc991ad5f40211958b96a78fd79ecc5f3b18d3f/numpy-2.6.0rc1-cp314-cp314-pyemscripten_2026_0_wasm32.whl#sha256=e716de8a724cf127b8a0accf200d13cc1f985021dfa99894085ea60c16755da8", "numpy"),
    "packaging": pypi("ba/7b/5504f91c9c2733f693d7759e50ede5d27119d4da7e5836c46d3b5ff81d56/packaging-26.4-py3-none-any.whl#sha256=81383611a09c1bc0b08b76e0fd5829d7c6824c65b27a6aee339da133f4233ea2", "packaging"),
    "pluggy": pypi("40/9e/2b38731e0fc536806f16490e1a12d7f0dc2a1235aa8cc07bcc75416a7daa/pluggy-1.7.0-py3-none-any.whl#sha256=7dd7b0d8832ba3cb632c306926ded123429211b83641b35dc5c41ad2d34f9bec", "pluggy"),
    "protobuf": pypi("f3/bc/b6e53029e29a62f5c1d0390027f4e05232454fa94a4dc888e99aaa7d78ae/protobuf-7.37.1-py3-none-any.whl#sha256=4bd055200f6efc2ce1a7bdfc73c9849092b2c12b3a3f6be4d39cc1d1c4a7331d", "google"),
    "pygments": pypi("1e/69/7571ad1e4f4bc84a53d917d18e4cf0b75c2c71b2ee5baeb44637a91c47f6/pygments-2.21.1-py3-none-any.whl#sha256=25abec17e464ad42ce80606a0f2f9d9097c59868e168ec41f28620c1d74f15e6", "pygments"),
    "pytest": pypi("51/39/1f5d8c8877a0fa327db959c19341d4be61660de1ab6b7391f9eb805bcd67/pytest-9.2.0-py3-none-any.whl#sha256=07acdcf88ec174f907dc01af70bf52d49b014bbab03faeeade31c96b18c2e588", "pytest"),
    "sortedcontainers": pypi("32/46/9cb0e58b2deb7f82b84065f37f3bffeb12413f947f9388e4cac22c4621ce/sortedcontainers-2.4.0-py2.py3-none-any.whl#sha256=a163dcaede0f1c021485e957a39245190e74249897e2ae4b2aa38595db237ee0", "sortedcontainers"),

    # Hosts that the tests install the wheel in: micropip, what the kernels of JupyterLite and marimo need, and PyScript.
    "micropip": pypi("17/54/d737f98fe5da2fd3375de34e9231c56550eefdd33ae9b671a25070792430/micropip-0.11.1-py3-none-any.whl#sha256=768de165adb8e66906039d8fec4127a57f522dfdf8e6fbff877a4616941ecfd3"),
    "asttokens": pypi("d2/39/e7eaf1799466a4aef85b6a4fe7bd175ad2b1c6345066aa33f1f58d4b18d0/asttokens-3.0.1-py3-none-any.whl#sha256=15a3ebc0f43c2d0a50eeafea25e19046c68398e487b9f1f5b517f7c0f40f976a"),
    "comm": pypi("60/97/891a0971e1e4a8c5d2b20bbe0e524dc04548d2307fee33cdeba148fd4fc7/comm-0.2.3-py3-none-any.whl#sha256=c615d91d75f7f04f095b30d1c1711babd43bdc6419c1be9886a85f2f4e489417"),
    "decorator": pypi("4e/8c/f3147f5c4b73e7550fe5f9352eaa956ae838d5c51eb58e7a25b9f3e2643b/decorator-5.2.1-py3-none-any.whl#sha256=d316bb415a2d9e2d2b3abcc4084c6502fc09240e292cd76a76afc106a1c8e04a"),
    "executing": pypi("c1/ea/53f2148663b321f21b5a606bd5f191517cf40b7072c0497d3c92c4a13b1e/executing-2.2.1-py2.py3-none-any.whl#sha256=760643d3452b4d777d295bb167ccc74c64a81df23fb5e08eff250c425a4b2017"),
    "ipython": pypi("59/22/906c8108974c673ebef6356c506cebb6870d48cedea3c41e949e2dd556bb/ipython-9.12.0-py3-none-any.whl#sha256=0f2701e8ee86e117e37f50563205d36feaa259d2e08d4a6bc6b6d74b18ce128d"),
    "ipython-pygments-lexers": pypi("af/01/dcd28874ec2754588980cba7d957322b08e1ce916373353fa9a41433a979/ipython_pygments_lexers-1.2.0-py3-none-any.whl#sha256=6e3bff09c54a4f39050fcf99b4da5e07442831ba14cd1d1537728adf5222ad1f"),
    "jedi": pypi("c0/5a/9cac0c82afec3d09ccd97c8b6502d48f165f9124db81b4bcb90b4af974ee/jedi-0.19.2-py2.py3-none-any.whl#sha256=a8ef22bde8490f57fe5c7681a3c83cb58874daf72b4784de3cce5b6ef6edb5b9"),
    "matplotlib-inline": pypi("af/33/ee4519fa02ed11a94aef9559552f3b17bb863f2ecfe1a35dc7f548cde231/matplotlib_inline-0.2.1-py3-none-any.whl#sha256=d56ce5156ba6085e00a9d54fead6ed29a9c47e215cd1bba2e976ef39f5710a76"),
    "parso": pypi("b6/61/fae042894f4296ec49e3f193aff5d7c18440da9e48102c3315e1bc4519a7/parso-0.8.6-py2.py3-none-any.whl#sha256=2c549f800b70a5c4952197248825584cb00f033b29c692671d3bf08bf380baff"),
    "prompt-toolkit": pypi("84/03/0d3ce49e2505ae70cf43bc5bb3033955d2fc9f932163e84dc0779cc47f48/prompt_toolkit-3.0.52-py3-none-any.whl#sha256=9aac639a3bbd33284347de5ad8d68ecc044b91a762dc39b7c21095fcd6a19955"),
    "pure-eval": pypi("8e/37/efad0257dc6e593a18957422533ff0f87ede7c9c6ea010a2177d738fb82f/pure_eval-0.2.3-py3-none-any.whl#sha256=1db8e35b67b3d218d818ae653e27f06c3aa420901fa7b081ca98cbedc874e0d0"),
    "six": pypi("b7/ce/149a00dd41f10bc29e5921b496af8b574d8413afcd5e30dfa0ed46c2cc5e/six-1.17.0-py2.py3-none-any.whl#sha256=4721f391ed90541fddacab5acf947aa0d3dc7d27b2e1e8eda2be8970586c3274"),
    "stack-data": pypi("f1/7b/ce1eafaf1a76852e2ec9b22edecf1daa58175c090266e9f6c64afcd81d91/stack_data-0.6.3-py3-none-any.whl#sha256=d5558e0c25a4cb0853cddad3d77da9891a08cb85dd9f9f91b9f8cd66e511e695"),
    "traitlets": pypi("00/c0/8f5d070730d7836adc9c9b6408dec68c6ced86b304a9b26a14df072a6e8c/traitlets-5.14.3-py3-none-any.whl#sha256=b74e89e397b1ed28cc831db7aea759ba6640cb3de13090ca145426688ff1ac4f"),
    "wcwidth": pypi("68/5a/199c59e0a824a3db2b89c5d2dade7ab5f9624dbf6448dc291b46d5ec94d3/wcwidth-0.6.0-py3-none-any.whl#sha256=1a3a1e510b553315f8e146c54764f4fb6264ffad731b3d78088cdb1478ffbdad"),
    "marimo-pyodide": npm("pyodide", "314.0.0", "a12d8d03a61b5cb52e3575184f298c91ffa29a470cfa4b87308824a52f5f212c"),
    "marimo-base": pypi("76/f7/c8c4bea1b350d200378c53d3acee11e06d29634ebde9dffe7aac7dda8120/marimo_base-0.25.2-py3-none-any.whl#sha256=9daea77b550c5954193b9c3f69405b4cddb5114e305d06b4a251a0c4fbaf5639"),
    "msgspec": pypi("fa/33/67509d508c2ba46e7ddf00237259e4164dcebabc4650930bc432ccf57946/msgspec-0.23.0-cp314-cp314-pyemscripten_2026_0_wasm32.whl#sha256=1836f50ad87e7c56600b648a1b75c3bbcce62835cb1f489435fc5fee8d068831"),
    "markdown": pypi("90/c6/a60b9c563fac91489ec9c90b325ae2c375716dc84b84702bfad71c35d85a/markdown-3.11.5-py3-none-any.whl#sha256=4bf779938bcae68e41a4dafe94d1162e15ceb29ef2812d2507642c82bc608151"),
    "pymdown-extensions": pypi("a6/43/9f45ec4d14e596efc32c925a78104934790438b0c0628b70d741016734ad/pymdown_extensions-11.0.2-py3-none-any.whl#sha256=259910762019732caa1dfd76f3faa62c59f191d46573e80bcb1d13c0f675bbe5"),
    "narwhals": pypi("44/ba/8a0631253bf37ddfa3b5723bc1d8f955e77b31ed62ed92698137cc0325ac/narwhals-2.30.0-py3-none-any.whl#sha256=b46b33de7b34d75af41bfcb1e1c4cebf9f0426e2c5d1a72a88e57adae9ffefba"),
    "docutils": pypi("47/c2/147f3302953496a8cd6e4ae53f51b8d1633e684f3bf2f298507a7e9cf5eb/docutils-0.23.2-py3-none-any.whl#sha256=6a1fd7a2f948c0f79c004e7667a1e33a7bd201c3eacdcdede797bf5d5ac23d57"),
    "pyodide-http": pypi("43/aa/471c9cb07acd2de48acf70aef07139f08f2f7ea6f85883f19a7296243ffb/pyodide_http-0.2.2-py3-none-any.whl#sha256=cf006ea593c1643b5badeb4d42ed24a6eebd830276171fa1f82de0777b3fb608"),
    "pyyaml": pypi("23/20/bb6982b26a40bb43951265ba29d4c246ef0ff59c9fdcdf0ed04e0687de4d/pyyaml-6.0.3-cp314-cp314-win_amd64.whl#sha256=4a2e8cebe2ff6ab7d1050ecd59c25d4c8bd7e6f400f5f82b96557ac0abafd0ac"),  # PyPI has none for Pyodide, and this one's Python works alone
    "pyscript": npm("@pyscript/core", "0.7.31", "b2ca1a0c0956aebd990a7c8524cca1eb061444a8319a7264d2f31ef30bea276a"),

    # Libraries written for PyTorch, which the tests run on pywebgl.torch.
    "lion-pytorch": pypi("a2/7a/c39e3ad6d7b71b47834a8f60378478d9a2e1812b66c5fb6158a41dc1b4b5/lion_pytorch-0.2.5-py3-none-any.whl#sha256=77089f28bda82f1cee829cabab8a104fe8aabf66af1941b0fc6ce400aabb28cc"),
    "loralib": pypi("f1/e7/a4362bf791bca17d2d91e7c69483185ab03d5aa05dd10391eff2e179a685/loralib-0.1.2-py3-none-any.whl#sha256=e341c9a507b180f3b8e70914efef9f6b19d1aa3996dec546b180cfbd027059e9"),
    "pytorch-crf": pypi("96/7d/4c4688e26ea015fc118a0327e5726e6596836abce9182d3738be8ec2e32a/pytorch_crf-0.7.2-py3-none-any.whl#sha256=1b2d7d5eea3255f6e0cac09ab8b645472e76ff70d9333bc88762cf7317a4992d"),
    "pytorch-msssim": pypi("e2/8c/856047f955acc30179e9255fdc488059ca22f0938519523d53494f7cfee8/pytorch_msssim-1.0.0-py3-none-any.whl#sha256=0b4b7bbf7035fe9dc8084244237aac13b1f104852c45b63a7e9fab4363bede54"),
    "rotary-embedding-torch": pypi("99/30/db962f3755fc0accdd164e3320e2116bd8d4c52b60ead7d65db3f1bfd3e6/rotary_embedding_torch-0.9.2-py3-none-any.whl#sha256=c57891f82e6d73981d46b08ea22e2944d217bc3b463612e336498c9f32d69d16"),
    "torchinfo": pypi("72/25/973bd6128381951b23cdcd8a9870c6dcfc5606cb864df8eabd82e529f9c1/torchinfo-1.8.0-py3-none-any.whl#sha256=2e911c2918603f945c26ff21a3a838d12709223dc4ccf243407bce8b6e897b46"),

    # The benchmark's peers.
    "jax-js": npm("@jax-js/jax", "0.1.25", "6bb85e8f37f497fa0eccf0beb25f1c69225db94e555e82e20a848eaac79db30e"),
    "onnxruntime-web": npm("onnxruntime-web", "1.31.1", "bdccdb9fbb9ab537247c0c734e9b1d2b1b338b4f2a09faa58f0dc1cfa27c312c"),
    "tfjs": npm("@tensorflow/tfjs", "4.22.0", "56505c191e24116787477b3bb5bb1cc0cf1c2bdce8112b9c402a8a2d31cf2f00"),

    # The demo page's editor, plot, tokenizer and fonts.
    "codemirror-commands": npm("@codemirror/commands", "6.11.2", "0855ce82cd6ee087588705c11bded0d63ee205d23c9cd85167d4c3d1c953cc49"),
    "codemirror-language": npm("@codemirror/language", "6.13.1", "e711ec28da046f6c163e777c5466d8ac805ee9ef5f51c511e8729c6789be7f83"),
    "codemirror-legacy-modes": npm("@codemirror/legacy-modes", "6.5.5", "ca845d375f3fb240ca6adc737fe77f30b19ef208e4fcf93d0e25cc492d8ca125"),
    "codemirror-state": npm("@codemirror/state", "6.7.6", "91d75acc955ceeaf86af9396c11cda7694fe6222aac8427fa033d89eff5ac839"),
    "codemirror-streamparser": npm("@codemirror/streamparser", "6.0.0", "b4888c5ab40350e7a1747d765948a8fa45cfd127c479dd4cdef8097046efe14a"),
    "codemirror-view": npm("@codemirror/view", "6.44.3", "28156da2414e4b52cf3979aa6a08ca37185776db60b42e4b1b10c6a3f98637ab"),
    "crelt": npm("crelt", "1.0.7", "3542299c0278fdc26aceb2b13d31bffbcb89d7367706bbc457130e3fd103c03e"),
    "find-cluster-break": npm("@marijn/find-cluster-break", "1.0.4", "5d12b770b64d46632c84fcd18e1d4c09f195ed0f5dbc71f94a41f0af333eaeae"),
    "inter": npm("@fontsource-variable/inter", "5.3.2", "3f4591ec7f7cf1763ce7afb6dc8c4c351ae7c942f18ec344491acb231b27a409"),
    "jetbrains-mono": npm("@fontsource-variable/jetbrains-mono", "5.3.1", "a442a795416f8cc3f9e85505f6651a10776c0963cba949ec3dfceefb66f2ccae"),
    "lezer-common": npm("@lezer/common", "1.5.7", "86538f2eddc95599553ee04b6d61eb757a144d35f97a981c945e71ba02befe2f"),
    "lezer-highlight": npm("@lezer/highlight", "1.2.5", "e349eec1ff4382439c1e6286ae937e0203a8349c5192e2e133863391775ac7ff"),
    "style-mod": npm("style-mod", "4.1.5", "c4a44844213a141da55c51a2f81d701acdb9944465328b4a2a6b9626c6d9fc39"),
    "tokenizers-js": npm("@huggingface/tokenizers", "0.2.0", "2800014c83b8186b2e4210c20672f1fb65a12cef85d7e95e0f2003e022611b4a"),
    "uplot": npm("uplot", "1.6.32", "4b8a8191e425658e3ea8c8c1314b0fc679c861ee3a1af2b20c7b16ba50b5133d"),
    "w3c-keyname": npm("w3c-keyname", "2.2.8", "05d21484026d1f2dd842c843181e391e66d60f1d5dff292d562c3f40302dab36"),

    # Models and data.
    "resnet18": hugging_face("timm/resnet18.a1_in1k", "491b427b45c94c7fb0e78b5474cc919aff584bbf", "model.safetensors", "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612"),
    "minilm": hugging_face("Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9", "onnx/model.onnx", "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e"),
    "minilm-int8": hugging_face("Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9", "onnx/model_quantized.onnx", "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1"),
    "minilm-tokenizer": hugging_face("Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9", "tokenizer.json", "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0"),
    "piper": hugging_face("rhasspy/piper-voices", "787e2bde51f316fdd6727dbe37b765f37c766413", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx", "6f52a751e2349abe7a76735eb09dc1875298c77ea2342ffd2fef79ff81b87f22"),
    "piper-config": hugging_face("rhasspy/piper-voices", "787e2bde51f316fdd6727dbe37b765f37c766413", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx.json", "141d612cc0a95ed7efc1ca936b845c2364967f2e9217c5dbfcf69fc4d6c65860"),
    "dinov2-config": hugging_face("facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056", "config.json", "1809f83e3bdb1609a501a610ad4a742f4fd8ae44d72ca4aa0df52d1f2ac8628d"),
    "dinov2": hugging_face("facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056", "model.safetensors", "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"),
    "distilgpt2-config": hugging_face("distilbert/distilgpt2", "2290a62682d06624634c1f46a6ad5be0f47f38aa", "config.json", "4ec5947c1d59fee6212cdf3b0ec1a53eac02092554c5ff0a733488cbd2c64f3a"),
    "distilgpt2": hugging_face("distilbert/distilgpt2", "2290a62682d06624634c1f46a6ad5be0f47f38aa", "model.safetensors", "e1ff18884359fe8beb795a5f414feb85a6ce3d929ad019c0d958c039d2b94a1b"),
    "distilgpt2-tokenizer": hugging_face("distilbert/distilgpt2", "2290a62682d06624634c1f46a6ad5be0f47f38aa", "tokenizer.json", "8414cab924d8b9b33013f0d221c5862f365ee9be39c5c2bfae8a5a9e970478a6"),
    "kokoro": hugging_face("onnx-community/Kokoro-82M-v1.0-ONNX", "1939ad2a8e416c0acfeecc08a694d14ef25f2231", "onnx/model.onnx", "8fbea51ea711f2af382e88c833d9e288c6dc82ce5e98421ea61c058ce21a34cb"),
    "whisper-encoder": hugging_face("Xenova/whisper-tiny", "5332fcc35e32a33b86612b9a57a89be7906102b1", "onnx/encoder_model.onnx", "39e81b6c86a5b2b4beda1bb3145486a769d594801f780a66cad1ae72c7ad2c5e"),
    "whisper-encoder-int8": hugging_face("Xenova/whisper-tiny", "5332fcc35e32a33b86612b9a57a89be7906102b1", "onnx/encoder_model_quantized.onnx", "fd9d995b9dcb0520f0dbf6cf68651af639fc385f594d9d876e69ca2802dc438e"),
    "whisper-decoder": hugging_face("Xenova/whisper-tiny", "5332fcc35e32a33b86612b9a57a89be7906102b1", "onnx/decoder_model_merged.onnx", "b81258b0e8acdbedce92eb901d18f1c189b2d6f3d8668261d65117d423f9a5b9"),
    "whisper-decoder-int8": hugging_face("Xenova/whisper-tiny", "5332fcc35e32a33b86612b9a57a89be7906102b1", "onnx/decoder_model_merged_quantized.onnx", "6c0c125986b007d2e3734bec84c18bda0152071b90b87fadac6d7764499927a0"),
    "kokoro-int8": hugging_face("onnx-community/Kokoro-82M-v1.0-ONNX", "1939ad2a8e416c0acfeecc08a694d14ef25f2231", "onnx/model_quantized.onnx", "fbae9257e1e05ffc727e951ef9b9c98418e6d79f1c9b6b13bd59f5c9028a1478"),
    "kokoro-tokenizer": hugging_face("onnx-community/Kokoro-82M-v1.0-ONNX", "1939ad2a8e416c0acfeecc08a694d14ef25f2231", "tokenizer.json", "77a02c8e164413299b4b4c403b14f8e0e1c1b727db4d46a09d6327b861060a34"),
    "kokoro-js": npm("kokoro-js", "1.2.1", "1f0d0383ef0349af0bd9440d81dc12abbea3a5392eb645283eda876f537f5860"),
    "imagenet-config": hugging_face("microsoft/resnet-50", "34c2154c194f829b11125337b98c8f5f9965ff19", "config.json", "a1be0f56d516d0b55f9844ce0fbfe5fb359195cba6c6c102d41ae6c202c84d5e"),
    "fashion-mnist": Pin("http://deb.debian.org/debian/pool/main/d/dataset-fashion-mnist/dataset-fashion-mnist_0.0~git20200523.55506a9-1_all.deb", "39e172fe32dd318ebb3e512220c3beea2fa47d7e20bab348fb4e0922d6beefc0"),
    "speech": Pin("http://deb.debian.org/debian/pool/main/p/pocketsphinx/pocketsphinx-testdata_0.8+5prealpha+1-15_all.deb", "eaeb7a01d54f20b799d1a81ef110ec544b2cb47ea006614078220737a33019f0"),
    "mlxtend": pypi("61/b8/bda63104fa9e3c4e88bd158b664d21b66667fbee3eb35f737dd329dc26a3/mlxtend-0.25.0-py3-none-any.whl#sha256=71b9500d9cb506642588995783d681a30c99a3b35abfbeb7b4e800d217fc12a5"),
    "scikit-image": pypi("23/4d/a3cc1e96f080e253dad2251bfae7587cf2b7912bcd76fd43fd366ff35a87/scikit_image-0.26.0-cp312-cp312-win_amd64.whl#sha256=abed017474593cd3056ae0fe948d07d0747b27a085e92df5474f4955dd65aec0"),
}
# fmt: on

# Short names for files inside archives.
ALIASES = {
    name: f"scikit-image/skimage/data/{name}"
    for name in (
        "chelsea.png",
        "coffee.png",
        "motorcycle_left.png",
        "astronaut.png",
        "rocket.jpg",
        "camera.png",
    )
}
ALIASES |= {
    name: f"fashion-mnist/usr/share/datasets/fashion-mnist/{name}"
    for part in ("train", "t10k")
    for name in (f"{part}-images-idx3-ubyte.gz", f"{part}-labels-idx1-ubyte.gz")
}
