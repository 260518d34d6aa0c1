# Written by tools/measure_bounds.py: by series of torch, the newest series that passed the exercise.
transformers:
  '1.13': '4.47'
  '2.0': '4.49'
  '2.1': '4.55'
  '2.2': '5.0'
  '2.3': '5.0'
  '2.4': '5.13'
  '2.5': '5.18'
  '2.6': any
  '2.7': any
accelerate:
  '1.13': '1.14'
  '2.0': '1.15'
  '2.1': '1.15'
  '2.2': '1.15'
  '2.3': '1.15'
  '2.4': '1.15'
  '2.5': any
  '2.6': any
  '2.7': any
diffusers:
  '1.13': '0.31'
  '2.0': '0.31'
  '2.1': '0.35'
  '2.2': '0.35'
  '2.3': '0.38'
  '2.4': '0.36'
  '2.5': '0.40'
  '2.6': any
  '2.7': any
peft:
  '1.13': any
  '2.0': any
  '2.1': any
  '2.2': any
  '2.3': any
  '2.4': any
  '2.5': any
  '2.6': any
  '2.7': any
