# Each program, and the conda-forge package that has it.
cluster_tools_packages:
  etcd: etcd
  kube-apiserver: kubernetes-server
  kube-controller-manager: kubernetes-server
  kubectl: kubernetes-client
  helm: kubernetes-helm
  oc: openshift-cli
  openssl: openssl
