"""The Multi-path checkbox and tab of CAPE's pages, which show what `multipath serve` has found."""
