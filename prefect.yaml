# Deployments for a process worker on a machine where factmill is installed. See docs/operating.md.
name: factmill

# The flows come from the installed package, so no code is pulled.
pull:
  - prefect.deployments.steps.set_working_directory:
      directory: "{{ $FACTMILL_WORKSPACE }}"

deployments:
  - name: nightly
    description: Bring the published tables up to date with the KB and the corpus.
    entrypoint: factmill.flows.update.update
    parameters:
      workspace: "{{ $FACTMILL_WORKSPACE }}"
    schedules:
      - cron: "0 2 * * *"
    work_pool:
      name: factmill

  - name: monthly
    description: Train a candidate, and promote it if it is no worse than the live model.
    entrypoint: factmill.flows.retrain.retrain
    parameters:
      workspace: "{{ $FACTMILL_WORKSPACE }}"
    schedules:
      - cron: "0 4 1 * *"
    work_pool:
      name: factmill
