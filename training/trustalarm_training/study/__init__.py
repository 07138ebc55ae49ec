"""An experiment on any endpoints: models × tasks × conditions."""
