"""Against kubectl, on a real API server."""

import json
from dataclasses import replace

from contenders import HOSTS, play, repeated, strictplay
from measure import Case, Contender

# The file `namespace` names the one in use.
NEW_NAMESPACE = "echo n$RANDOM$RANDOM > namespace; kubectl create namespace $(< namespace)"
NAMESPACE = "namespace: \"{{ lookup('file', 'namespace') }}\""
OBJECT_COUNT = "kubectl get configmaps -n $(< namespace) -o name | grep -c /c"


def config_maps(count: int) -> str:
    objects = (
        {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": f"c{n}"}, "data": {"n": str(n)}}
        for n in range(count)
    )
    return "".join(f"---\n{json.dumps(each)}\n" for each in objects)


def cases() -> list[Case]:
    applies = play(f"- k8s: {{src: objects.yml, {NAMESPACE}, server_side_apply: {{field_manager: kubectl}}}}")
    files = {"hosts": HOSTS, "play.yml": applies, "objects.yml": config_maps(200)}
    # With validation, kubectl 1.32 spends about 45 ms on each object before it sends any.
    apply = "kubectl apply --server-side --validate=false -n $(< namespace) -f objects.yml"
    contenders = [strictplay(), Contender("kubectl", ["bash", "-c", f"exec {apply}"])]
    # The objects were there before, so only the output shows that each program went through them.
    again = [
        replace(contenders[0], proof=f"grep -q 'ok=1 *changed=0' $OUTPUT; {OBJECT_COUNT}"),
        replace(contenders[1], proof="grep -c serverside-applied $OUTPUT"),
    ]
    reads = play(repeated(f"k8s_info: {{kind: ConfigMap, name: c@, {NAMESPACE}}}", 10))
    gets = Contender(
        "kubectl", ["bash", "-c", "for n in {0..9}; do kubectl get -n $(< namespace) -o json configmap c$n; done"]
    )
    names = 'grep -cE \'"name": ?"c[0-9]"\' $OUTPUT'
    return [
        Case("200 unchanged objects", files, again, OBJECT_COUNT, "200", f"{NEW_NAMESPACE}; {apply}"),
        Case("200 new objects", files, contenders, OBJECT_COUNT, "200", before_each=NEW_NAMESPACE),
        Case(
            "10 object reads",
            files | {"play.yml": reads},
            [strictplay("-v"), gets],
            names,
            "10",
            f"{NEW_NAMESPACE}; {apply}",
        ),
    ]
