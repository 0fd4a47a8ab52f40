"""Rows of tokens to vectors. Every way of computing them stands behind `Backbone.encode`."""
