# What to do about a job that was stopped or cannot start. Each key is a regular expression, and the first
# match counts. Each value is the advice, or a list of the advice and the commands to type.

# The state of a Slurm job that was ended.
slurm-killed:
  TIMEOUT: Allow more with --time.
  DEADLINE: Allow a later deadline.
  OUT_OF_MEMORY: Ask for more, such as --mem 32G.
  CANCELLED: Someone cancelled it; if not you, ask the administrator. Run the command again.
  PREEMPTED: Run it again, or choose a --partition where jobs are not preempted.
  NODE_FAIL|BOOT_FAIL: Run the command again.

# Reasons for which a pending Slurm job never starts by itself.
slurm-held:
  ^(JobHeld|JobHoldMaxRequeue|(.*_)?requeued_(held|in_)):
    Leave out any --hold. If Slurm or its administrator held it, ask them why.
  ^Reservation(Deleted|Invalid|_.*_(was_deleted|is_invalid)):
    - "Leave out that --reservation, or name one of these:"
    - scontrol show reservation
  ^DependencyNeverSatisfied: Leave out --dependency, or name a job that can still succeed.

# The same, unless the job can use another partition or QOS.
slurm-over-limit:
  ^(PartitionTimeLimit|.*MaxWall.*PerJob):
    - "Ask for less with --time. The limits:"
    - sinfo -o '%P %G %l'
  ^(Invalid(Account|QOS)|(Account|QOS)NotAllowed):
    - "Name yours with --account or --via-option=--qos=NAME. To list them:"
    - sacctmgr show associations user=$USER
  ^(Partition(NodeLimit|Config)|BadConstraints|MaxMemPerLimit|.*(Max.*Per(Job|Node)|QOSMin)):
    - "Ask for what the partition allows, or choose another with --partition:"
    - sinfo -o '%P %G %l %D'

# The text of HTCondor's hold event.
condor-held:
  (?i)memory: Ask for more, such as --mem 32G.
  (?i)request_disk|allocated disk: Ask for more, such as --via-option 'request_disk = 20G'.
  (?i)duration|time limit: Allow more with --time.
  (?i)No such file|Cannot access|Failed to open: The node must see this project, and PROVISION_JOB_DIR.
  .: Fix that cause, or show it to the pool's administrator.
