# The popular packages that users add. docs/catalog.md describes the fields.
# An exercise runs on the CPU with no download, and must suit every release from `exercise_from` on.

transformers:
  uses: torch
  task: a one-layer BERT trains for a step
  exercise_from: 3.4
  exercise: |
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer, BertConfig, BertModel, GPT2Config
    from transformers import Trainer, pipeline
    sizes = dict(hidden_size=8, num_hidden_layers=1, num_attention_heads=1, intermediate_size=8)
    BertModel(BertConfig(vocab_size=16, **sizes))(torch.tensor([[1, 2]]))[0].sum().backward()
    config = GPT2Config(vocab_size=16, n_embd=8, n_layer=1, n_head=1, bos_token_id=0, eos_token_id=0)
    AutoModelForCausalLM.from_config(config).save_pretrained("model")
    AutoModelForCausalLM.from_pretrained("model").generate(torch.tensor([[1, 2]]), max_length=4)

diffusers:
  uses: torch
  task: a small UNet2DModel denoises an image
  exercise: |
    import torch
    from diffusers import DDPMPipeline, DDPMScheduler, UNet2DModel
    blocks = dict(down_block_types=("DownBlock2D",), up_block_types=("UpBlock2D",))
    model = UNet2DModel(sample_size=8, block_out_channels=(32,), layers_per_block=1, **blocks)
    model(torch.zeros(1, 3, 8, 8), 1)["sample"].sum().backward()
    DDPMPipeline(unet=model, scheduler=DDPMScheduler())

accelerate:
  uses: torch
  task: an Accelerator trains for a step
  exercise: |
    import torch
    from accelerate import Accelerator
    accelerator, model = Accelerator(cpu=True), torch.nn.Linear(2, 1)
    model, optimizer = accelerator.prepare(model, torch.optim.SGD(model.parameters(), lr=0.1))
    accelerator.backward(model(torch.ones(1, 2)).sum())
    optimizer.step()

peft:
  uses: torch
  task: LoRA on a one-layer BERT trains for a step
  exercise: |
    import torch
    from peft import LoraConfig, get_peft_model
    from transformers import BertConfig, BertForSequenceClassification
    sizes = dict(hidden_size=8, num_hidden_layers=1, num_attention_heads=1, intermediate_size=8)
    base = BertForSequenceClassification(BertConfig(vocab_size=16, **sizes))
    model = get_peft_model(base, LoraConfig(task_type="SEQ_CLS", r=2, lora_alpha=2, lora_dropout=0.0, target_modules=["query"]))
    model(input_ids=torch.tensor([[1, 2]]))[0].sum().backward()

trl:
  uses: torch
  task: its trainers load
  exercise: |
    import trl
    getattr(trl, "SFTTrainer" if "SFTTrainer" in dir(trl) else "PPOTrainer")

lightning: &lightning
  uses: torch
  states_bounds: true
  task: a Trainer finishes fast_dev_run
  exercise_from: 1.1
  exercise: |
    import torch
    from torch.utils.data import DataLoader
    class Model(package.LightningModule):
        def __init__(self):
            super().__init__()
            self.layer = torch.nn.Linear(2, 1)
        def training_step(self, batch, index):
            return self.layer(batch).sum()
        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), lr=0.1)
    # Older releases train on the CPU unless told otherwise, and the oldest refuse this option.
    is_recent = [int(part) for part in package.__version__.split(".")[:2]] >= [1, 5]
    trainer = package.Trainer(fast_dev_run=True, logger=False, **({"accelerator": "cpu"} if is_recent else {}))
    trainer.fit(Model(), DataLoader(torch.ones(2, 2)))

pytorch-lightning: *lightning

timm:
  uses: torch
  task: a ResNet-18 classifies an image
  exercise: |
    import timm, torch
    timm.create_model("resnet18").eval()(torch.zeros(1, 3, 32, 32))

datasets:
  task: a data set is mapped, saved and loaded
  exercise_from: 1.2
  exercise: |
    import datasets
    datasets.Dataset.from_dict({"a": [1, 2]}).map(lambda row: {"b": row["a"] * 2}).save_to_disk("saved")
    loaded = datasets.load_from_disk("saved")
    loaded.set_format("numpy")
    assert list(loaded[:]["b"]) == [2, 4]

# Of those that share `same_files`, a lock keeps one. Earlier rows come first.
opencv-contrib-python-headless: &opencv
  same_files: cv2
  task: an image is resized, encoded and decoded
  exercise: |
    import cv2, numpy
    small = cv2.resize(numpy.zeros((8, 8, 3), "uint8"), (4, 4))
    assert cv2.imdecode(cv2.imencode(".png", small)[1], 1).shape == (4, 4, 3)
opencv-contrib-python: *opencv
opencv-python-headless: *opencv
opencv-python: *opencv

pandas:
  task: a table is read and grouped
  exercise: |
    import io, pandas
    assert pandas.read_csv(io.StringIO("a,b\n1,2\n1,3")).groupby("a")["b"].sum().to_numpy().tolist() == [5]

scikit-learn:
  task: a classifier is fitted
  exercise: |
    from sklearn.linear_model import LogisticRegression
    assert LogisticRegression().fit([[0], [9]], [0, 1]).predict([[8]])[0] == 1

matplotlib:
  task: a plot is saved
  exercise: |
    from matplotlib import pyplot
    pyplot.plot([1, 2])
    pyplot.savefig("plot.png")

tensorboard:
  exercise_from: 1.15
  task: an event is written, and the server's code loads
  exercise: |
    from tensorboard import default, program
    from tensorboard.compat.proto.event_pb2 import Event
    from tensorboard.summary.writer.event_file_writer import EventFileWriter
    writer = EventFileWriter("logs")
    writer.add_event(Event(step=1))
    writer.close()

phonemizer:
  task: eSpeak transcribes a word
  exercise: |
    from phonemizer.backend import EspeakBackend
    if not EspeakBackend.is_available():
        raise OSError("espeak library not found")
    assert EspeakBackend("en-us").phonemize(["hello"])[0].startswith("h")
  # Before 3, it runs eSpeak's program, which no wheel has.
  library_wheels: [espeakng-loader, phonemizer>=3]

g2p-en:
  task: a word is transcribed, with NLTK's data
  exercise: |
    assert package.G2p()("hello")[0] == "HH"

# Importing it by its own name registers its file system a second time.
tensorflow-io-gcs-filesystem:
  module: tensorflow

# 0.0 only requires scikit-learn. The later releases fail on purpose, to retire the name.
sklearn: {first_unusable: 0.0.post1, module: sklearn}
