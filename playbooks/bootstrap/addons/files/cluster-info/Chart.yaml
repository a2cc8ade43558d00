apiVersion: v2
name: cluster-info
description: Publishes the name and members of a cluster
version: 0.1.0
