"""The adjudicator: a separate process that holds controls, witnesses time and judges blind.

`app` takes a household's signed request to `service`, which keeps the steps in order and signs a
receipt for each. `steps` does the quick ones. `work` does the draw and the judging in the
background, with `questions` for the probes, `blinding` and `panel` for machine judges, and
`packets` and `seats` for people. All that is kept goes through `store`, encrypted.
"""
