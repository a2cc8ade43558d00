"""Against kubectl, on a real API server."""

import json
from dataclasses import replace

from contenders import HOSTS, play, strictplay
from measure import Case, Contender


def config_maps(count: int) -> str:
    objects = (
        {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": f"c{n}"}, "data": {"n": str(n)}}
        for n in range(count)
    )
    return "".join(f"---\n{json.dumps(each)}\n" for each in objects)


def cases() -> list[Case]:
    applies = play(
        "- k8s: {src: objects.yml, namespace: \"{{ lookup('file', 'namespace') }}\", server_side_apply: {field_manager: kubectl}}"
    )
    files = {"hosts": HOSTS, "play.yml": applies, "objects.yml": config_maps(200)}
    fresh = "echo n$RANDOM$RANDOM > namespace; kubectl create namespace $(< namespace)"
    # With validation, kubectl 1.32 spends about 45 ms on each object before it sends any.
    apply = "kubectl apply --server-side --validate=false -n $(< namespace) -f objects.yml"
    contenders = [strictplay(), Contender("kubectl", ["bash", "-c", f"exec {apply}"])]
    count = "kubectl get configmaps -n $(< namespace) -o name | grep -c /c"
    # The objects were there before, so only the output shows that each program went through them.
    again = [
        replace(contenders[0], proof=f"grep -q 'ok=1 *changed=0' $OUTPUT; {count}"),
        replace(contenders[1], proof="grep -c serverside-applied $OUTPUT"),
    ]
    read = "- k8s_info: {kind: ConfigMap, name: cN, namespace: \"{{ lookup('file', 'namespace') }}\"}\n"
    reads = play("".join(read.replace("cN", f"c{n}") for n in range(10)))
    gets = Contender(
        "kubectl", ["bash", "-c", "for n in {0..9}; do kubectl get -n $(< namespace) -o json configmap c$n; done"]
    )
    names = 'grep -cE \'"name": ?"c[0-9]"\' $OUTPUT'
    return [
        Case("200 unchanged objects", files, again, count, "200", f"{fresh}; {apply}"),
        Case("200 new objects", files, contenders, count, "200", before_each=fresh),
        Case(
            "10 object reads", files | {"play.yml": reads}, [strictplay("-v"), gets], names, "10", f"{fresh}; {apply}"
        ),
    ]
