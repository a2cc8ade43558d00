# The control plane of local-cluster.yml has no nodes, so no pod ever becomes ready there.
# Set this to true for a real cluster: the install then succeeds only once its workloads are up.
cluster_has_nodes: false
