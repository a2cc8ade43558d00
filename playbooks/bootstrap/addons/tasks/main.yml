- name: Install the add-ons, from the first host
  when: inventory_hostname == first_node
  block:
    - name: Create the add-ons' namespace and its viewers
      kubernetes.core.k8s:
        kubeconfig: "{{ config_dir }}/admin.conf"
        template: addons.yml.j2
        apply: true

    - name: Copy the chart
      copy:
        src: cluster-info
        dest: "{{ config_dir }}/charts/"
        mode: "0644"

    - name: Install the chart
      kubernetes.core.helm:
        kubeconfig: "{{ config_dir }}/admin.conf"
        binary_path: "{{ node_bin_dir }}/helm"
        name: cluster-info
        namespace: addons
        chart_ref: "{{ config_dir }}/charts/cluster-info"
        values:
          name: "{{ cluster_name }}"
          members: "{{ groups.control_plane }}"
