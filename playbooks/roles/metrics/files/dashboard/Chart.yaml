apiVersion: v2
name: dashboard
description: A dashboard that reads from the metrics collector
version: 1.0.0
