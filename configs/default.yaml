# Every key, at its default. docs/settings.md says what each one does.
seed: 1
device: auto
precision: auto
threads: auto
parallel: auto
cuda_graphs: true
store: ""
executor: local
pretrained: auto
pretrained_revision: ""
pretrained_digest: ""

log:
  level: info
  format: text

cluster:
  cpus: 2
  memory_mb: auto
  time: 0s
  jobs: 500
  poll: 5s

slurm:
  partition: ""
  gres: gpu:1
  options: ""

kubernetes:
  image: ""
  volume: ""
  mount: /data
  namespace: ""
  gpu: nvidia.com/gpu
  nodes: []
  pull_secret: ""

tracking:
  tensorboard: true
  mlflow: ""
  experiment: ""
  name: ""

data:
  source: ""
  targets: []
  dev_share: 0.05
  test_share: 0.05
  reserve: auto
  unit: auto
  sample: 0
  max_tokens: 256

model:
  kind: copy
  width: 192
  layers: 1
  dropout: 0.1
  vocabulary: 30000
  outputs: shared
  salience: 5.5
  crossalign:
    adversary: 1
    temperature: 0.1
  vae:
    style_width: 8
    kl: 0.03
    anneal: 0.5
    style_multitask: 10
    style_adversary: 1
    content_multitask: 3
    content_adversary: 0.03
  t5:
    size: base
    method: lora
    rank: 32
    alpha: 32
    effort: 0.2
  sttbt:
    classifier: 1

base:
  pretrain: none
  method: joint

agents:
  enabled: auto
  fine_tune: 0.5

semi:
  pairs: 1
  denoising: 0
  round_trip: 0
  back_translation: 4
  lines: 100000
  stretch: 1
  noise: 0.1
  reward: 0.1
  fluency: 0.5
  temperature: 0.8

sos:
  method: sos
  k: 2
  alpha: 0.5
  classifier:
    width: 32
    layers: 1
    dropout: 0
    optimizer: adamw
    learning_rate: 0.03
    batch: 48
    steps: 80

mat:
  enabled: true
  method: reserved
  seed: 0
  controller:
    width: 32
    layers: 1
    dropout: 0.3
    optimizer: adamw
    learning_rate: 0.01
    batch: 32
    steps: 100

partner:
  enabled: true

unpaired:
  method: back-translation
  rounds: 2
  lines: 20000

meta:
  steps: 400
  tasks: 8
  batch: 16
  inner_steps: 1
  inner_rate: 0.1
  query_share: 0.5
  second_order: true

judge:
  share: 0.1
  order: 2
  width: 48
  passes: 3

train:
  optimizer: adamw
  learning_rate: 0.008
  schedule: linear
  warmup: 0.05
  weight_decay: auto
  momentum: 0.9
  clip: 1
  batch_tokens: auto
  batch_sentences: 0
  accumulate: 1
  steps: auto
  max_steps: 0
  validate_every: auto
  patience: 4
  average: 0.1
  max_time: 0s
  save_every: 30s

decode:
  beam: 4
  length_penalty: 1
  deletion_penalty: 0.7
  strength: 1
  release: []
  keep: []
  keep_unseen: true
  precision: fp32
  drafts: true
