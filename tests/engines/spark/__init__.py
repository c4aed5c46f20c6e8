"""Tests in real Spark."""
