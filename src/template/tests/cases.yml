# Templates, and what ansible-core 2.19 with ansible.utils gives for them. A case with no `gives` is an error.
files:
  lone.j2: "{{ list }}\n"
  header.j2: "#jinja2: lstrip_blocks: True, variable_start_string: '[[', variable_end_string: ']]'\n  {% if 1 %}\n[[ text ]] {{ x }}\n  {% endif %}\n"
  base.j2: "<{% block body %}base{% endblock %}>\n"
  child.j2: "{% extends 'base.j2' %}{% block body %}{{ super() }} {{ text }}{% endblock %}\n"
  macros.j2: "{% macro tag(name, body='-') %}<{{ name }}>{{ body }}{% endmacro %}\n"
  part.j2: "{{ text }} {{ own | default('') }}\n"
  whole.j2: "{% import 'macros.j2' as m %}{% from 'macros.j2' import tag as t %}{% set own = 1 %}\n{% include 'part.j2' %}\n{% include ['no.j2', 'lone.j2'] %}{% include 'no.j2' ignore missing %}{{ m.tag('a') }}{{ t('b', body=2) }} {{ ansible_managed }}\n"
  data.txt: "  {{ not rendered }}\n\n"
  data.ini: "[DEFAULT]\nroot = /srv\n[web]\nPort: 80\npath = %(root)s/www\n"
  data.csv: "a,1,\"x, y\"\nb,2,z\n"
variables:
  nothing: null
  text: Hello World
  list: [3, 1, 2]
  map: {b: 1, a: {c: [1, 2]}}
  lazy: {good: "{{ text }}", bad: "{{ nope }}", gone: "{{ omit }}"}
  broken: "{{ nope }}"
  ping: "{{ pong }}"
  pong: "{{ ping }}"
  users: [{name: b, age: 30, tags: [x, y]}, {name: A, age: 20, tags: [z]}, {name: c, age: 30, tags: []}]
  mixed: {t: "two\nlines\n", n: null, f: 1.0e+20, s: ["yes", "1.0", "", "2024-01-01", "a: b", "é", " x", "~", "010"], e: {}, l: [[1], {k: []}], b: true}
  result: {rc: 1, failed: true, results: [{changed: true}]}
cases:
  - template: |-
      {{ text }}
    gives: "Hello World"
  - template: "{{ list }}\n"
    gives: [3, 1, 2]
  - template: "x{{ text }}\n\n"
    gives: "xHello World\n\n"
  - template: |-
      a{{ nothing }}b{{ nothing ~ 'x' }}{{ [nothing, (1, 2), 1e20, 1e-5, 1.0, true, "it's"] }}{{ map }}
    gives: "abNonex[None, [1, 2], 1e+20, 1e-05, 1.0, True, \"it's\"]{'b': 1, 'a': {'c': [1, 2]}}"
  - template: |-
      {% if 0 %}a{% endif %}
    gives: null
  - template: "{% if 1 %}\n{{ list }}{% endif %}\n"
    gives: [3, 1, 2]
  - template: |-
      a{{ 1 if false }}{{ omit }}
    gives: "a"
  - template: |-
      {{ [1, omit, {'a': omit, 'b': nope | default(omit)}] }}
    gives: [1, {}]
  - template: |-
      {{ lazy.good }}
    gives: "Hello World"
  - template: |-
      {{ lazy.bad }}
  - template: |-
      {{ lazy }}
  - template: |-
      {{ [broken | default(1), broken is defined, nope.a.b | default(2), map.x.y is undefined, nope | lower | d(3), nope.split() | d(4), nothing.a | d(5)] }}
    gives: [1, false, 2, true, 3, 4, 5]
  - template: |-
      {{ (nope + 1) | default(2) }}
  - template: |-
      {{ [nope] }}
  - template: |-
      {{ nope == 1 }}
  - template: |-
      {{ ping | default(1) }}
  - template: |-
      {{ users | map(attribute='nope') }}
  - template: |-
      {{ users | selectattr('nope', 'eq', 1) }}
  - template: |-
      {{ '10' > 9 }}
  - template: |-
      {{ 'a' + 1 }}
  - template: |-
      {{ 1 / 0 }}
  - template: |-
      {{ 1 in 'a' }}
  - template: |-
      {{ [7 // 2, -7 // 2, -7 % 3, 7 / 2, 2 ** 10, 2 ** -1, 7.5 // 2, 1 + true, 'a' * 3, [1] * 2, [1] + [2], 1 < 2 < 3, 1 == 1.0, '1' == 1, -list[0], 'a' not in map, 0 or 'x', 1 and []] }}
    gives: [3, -4, 2, 3.5, 1024, 0.5, 3.0, 2, "aaa", [1, 1], [1, 2], true, true, false, -3, false, "x", []]
  - template: |-
      {{ ['%s-%05d' % ('a', 3), '%.2f' % 1, '%(a)s' % {'a': 1}, '%s' % [1, 'a'], '%s %s %s' % (none, true, 1.0), '%x %%' % 255, '%-4s|' | format('a'), '%(a)s' | format(a=1)] }}
    gives: ["a-00003", "1.00", "1", "[1, 'a']", "None True 1.0", "ff %", "a   |", "1"]
  - template: |-
      {{ ['{} {}'.format(1, 'a'), '{0:>4}|{x}|{1:.1f}'.format('a', 2, x=[1]), '{:02x}{{}}'.format(10), '{}'.format(1.0), '{}'.format(none), '{:,}'.format(1234567)] }}
    gives: ["1 a", "   a|[1]|2.0", "0a{}", "1.0", "None", "1,234,567"]
  - template: |-
      {{ [text[1:3], text[::-1], text[-1], list[-2:], list[::2], list[5:], list[2:0:-1], list.0, map.a.c.1, list[:-9]] }}
    gives: ["el", "dlroW olleH", "d", [1, 2], [3, 2], [], [2, 1], 3, 2, []]
  - template: |-
      {% for x in "a", "b" if x != "c" %}{{ loop.index }}{{ x }}{{ "," if not loop.last }}{% else %}-{% endfor %}
    gives: "1a,2b"
  - template: |-
      {{ 1, 2 }}
    gives: [1, 2]
  - template: |-
      {% for k, v in map.items() %}{{ k }}={{ v }}{{ loop.cycle('a', 'b') }}{{ loop.previtem | d('') }};{% endfor %}
    gives: "b=1a;a={'c': [1, 2]}b['b', 1];"
  - template: |-
      {% for x in [[1, [2]], 3] recursive %}{% if x is iterable %}({{ loop(x) }}){% else %}{{ x }}{% endif %}{% endfor %}
    gives: "(1(2))3"
  - template: |-
      {% for x in nothing %}{% endfor %}
  - template: |-
      {% set ns = namespace(n=0, l=[]) %}{% for x in list %}{% set ns.n = ns.n + x %}{% set _ = ns.l.append(x) %}{% endfor %}{{ [ns.n, ns.l] }}
    gives: [6, [3, 1, 2]]
  - template: |-
      {% set d = {'k': []} %}{% for x in list %}{{ d.k.append(x) }}{{ d.update({x | string: 1}) }}{{ d.setdefault('s', []).extend([x]) }}{% endfor %}{% set _ = d.pop('1') %}{{ d }}
    gives: {"k": [3, 1, 2], "3": 1, "s": [3, 1, 2], "2": 1}
  - template: |-
      {{ list.append(4) }}{{ list.sort() }}{{ list.insert(0, 9) }}{{ list.remove(2) }}{{ list }}
    gives: [9, 1, 3, 4]
  - template: |-
      {% set a, b = 1, 2 %}{% set c | upper %}x{{ a }}{% endset %}{% with d = 4 %}{{ b }}{{ c }}{{ d }}{% endwith %}{% filter replace('a', 'b') | upper %}a{{ 1 }}{% endfilter %}
    gives: "2X14B1"
  - template: |-
      {% macro m(text, b=2) %}{{ text | d('none') }}{{ b }}{{ caller() if caller is defined }}{% endmacro %}{{ m() }}{{ m(1, b=nothing) }}
    gives: "none21"
  - template: |-
      ={% set c={'n':1} %}{% macro i(d) %}{% if d.update({'n':d.n+1}) %}{% endif %}{{ d.n }}{% endmacro %}{{ i(c) }}{{ i(c) }}{{ c.n }}
    gives: "=221"
  - template: |-
      ={% set c={'n':1} %}{% macro i(d) %}{% if d.update({'n':d.n+1}) %}{% endif %}{{ d.n }}{% endmacro %}{{ i(d=c) }}{{ i(d=c) }}{{ c.n }}
    gives: "=221"
  - template: |-
      ={% set c={'n':1} %}{% macro i() %}{% if c.update({'n':c.n+1}) %}{% endif %}{{ c.n }}{% endmacro %}{{ i() }}{{ i() }}{{ c.n }}
    gives: "=233"
  - template: |-
      ={% macro i(d) %}{{ d.append(1) }}{% endmacro %}{{ i(list) }}{{ i(map.a.c) }}{{ list }}{{ map }}
    gives: "=[3, 1, 2, 1]{'b': 1, 'a': {'c': [1, 2, 1]}}"
  - template: |-
      ={% macro i(d) %}{{ d.append(1) }}{% endmacro %}{% set l=list|sort %}{{ i(l) }}{{ l }}
    gives: "=[1, 2, 3, 1]"
  - template: |-
      ={% macro i(d) %}{{ d.append(1) }}{% endmacro %}{% set l=[4]+[5] %}{{ i(l) }}{{ l }}
    gives: "=[4, 5]"
  - template: |-
      ={% macro i(d) %}{{ d.x.append(1) }}{% endmacro %}{% set l={'x':[]} %}{{ i(l) }}{{ l }}
    gives: "={'x': []}"
  - template: |-
      ={% macro i(d) %}{{ d.x.append(1) }}{% endmacro %}{% set l={'x':list} %}{{ i(l) }}{{ l }}{{ list }}
    gives: "={'x': [3, 1, 2, 1]}[3, 1, 2, 1]"
  - template: |-
      ={% macro j(d) %}{{ d.append(1) }}{% endmacro %}{% macro i(d) %}{{ j(d) }}{{ d }}{% endmacro %}{% set l=[] %}{{ i(l) }}{{ l }}
    gives: "=[1][]"
  - template: |-
      ={% set a=[] %}{% set b=[] %}{{ a.append(b) }}{{ b.append(1) }}{{ a }}
    gives: "=[[]]"
  - template: |-
      ={% set a={} %}{% set b=[] %}{{ a.update({'k':b}) }}{{ b.append(1) }}{{ a }}
    gives: "={'k': []}"
  - template: |-
      ={% set b=[] %}{% set a=[b] %}{{ b.append(1) }}{{ a }}
    gives: "=[[1]]"
  - template: |-
      ={% set b=[] %}{% set a=b|default([]) %}{{ b.append(1) }}{{ a }}
    gives: "=[]"
  - template: |-
      ={% set a={'k':[]} %}{{ a.get('k').append(1) }}{{ a }}
    gives: "={'k': []}"
  - template: |-
      ={% set a={'k':[]} %}{% for k,v in a.items() %}{{ v.append(1) }}{% endfor %}{{ a }}
    gives: "={'k': []}"
  - template: |-
      ={% macro m() %}{{ caller(l) }}{% endmacro %}{% set l=[] %}{% call(x) m() %}{{ x.append(1) }}{% endcall %}{{ l }}
    gives: "=[]"
  - template: |-
      ={% set l=[] %}{% macro m(x) %}{{ x.append(1) }}{{ caller() }}{% endmacro %}{% call m(l) %}{% endcall %}{{ l }}
    gives: "=[]"
  - template: |-
      {% macro m() %}[{{ caller(1) }}]{% endmacro %}{% call(x) m() %}{{ x }}{{ text }}{% endcall %}
    gives: "[1Hello World]"
  - template: |-
      {% if 0 %}a{% elif 0 %}b{% elif 1 %}c{% else %}d{% endif %} {% raw %}{{ "\" }}{% endraw %} {#- x #} {{- 'e' 'f' }}
    gives: "c {{ \"\\\" }}ef"
  - template: |-
      {{ 'a\n\'b' }}{% set x = 'a\n\d\1\u00e9' %}{{ x }}
    gives: "a\\n\\'ba\n\\d\u0001é"
  - template: |-
      {% set c = cycler(1, 2) %}{% set j = joiner('|') %}{% for x in range(3) %}{{ j() }}{{ c.next() }}{% endfor %}
    gives: "1|2|1"
  - template: |-
      {{ [' a  b '.split(), 'a,b,c'.rsplit(',', 1), ' a b c '.split(none, 1), 'a\x'.splitlines(), 'xax'.strip('x'), text.startswith(('H', 'x')), text.find('o', 5), text.index('W'), '-'.join(['a', 'b']), 'a=b=c'.partition('='), "it's a1b".title(), '-5'.zfill(4), 'a'.center(4, '*'), 'a'.ljust(3), '12'.isdigit(), text.count('l'), text.replace('l', 'L', 2), text.swapcase()] }}
    gives: [["a", "b"], ["a,b", "c"], ["a", "b c "], ["a\\x"], "a", true, 7, 6, "a-b", ["a", "=", "b=c"], "It'S A1B", "-005", "*a**", "a  ", true, 3, "HeLLo World", "hELLO wORLD"]
  - template: |-
      {{ [map.keys() | list, map.values() | first, map.get('z'), map.get('z', 1), list.index(2), dict(a=1), dict([['b', 2]]), range(5, 0, -2) | list] }}
    gives: [["b", "a"], 1, null, 1, 2, {"a": 1}, {"b": 2}, [5, 3, 1]]
  - template: |-
      {{ ['yes' | bool, 'False' | bool, 1 | bool, 2 | bool, nothing | bool, 'y' | bool, '' | int, '3.9' | int, '0x1f' | int(base=16), 'x' | int(7), ' 4 ' | int, true | int, '1e3' | float, 'x' | float, -2 | abs, '' | d('a', true), nothing | d(1)] }}
    gives: [true, false, true, false, false, false, 0, 3, 31, 7, 4, 1, 1000.0, 0.0, 2, "a", null]
  - template: |-
      {{ [2.5 | round, 2.675 | round(2), 7 | round, 1.21 | round(1, 'ceil'), 1250 | round(-2), 8 | log(2), 2 | pow(3), 9 | root, true | ternary(1, nope), nothing | ternary(1, 2, 3)] }}
    gives: [2.0, 2.67, 7, 1.3, 1200, 3.0, 8.0, 3.0, 1, 3]
  - template: |-
      {{ [1 | human_readable, 123456 | human_readable(isbits=true), 123456 | human_readable(unit='M'), '1.5 KB' | human_to_bytes, '2G' | human_to_bytes, 10 | human_to_bytes('M'), 1500 | filesizeformat, 2048 | filesizeformat(true)] }}
    gives: ["1.00 Bytes", "120.56 Kb", "0.12 MB", 1536, 2147483648, 10485760, "1.5 kB", "2.0 KiB"]
  - template: |-
      {{ nope | mandatory | default(1) }}
  - template: |-
      {{ [users | map(attribute='name') | map('upper') | join(','), users | selectattr('age', '>', 25) | rejectattr('name', 'in', ['c']) | length, [0, 1, ''] | select, list | reject('odd'), users | map(attribute='x', default=0), users | map(attribute='x') | select('defined'), ['a'] | map('extract', map, 'c'), users | join('+', attribute='age')] }}
    gives: ["B,A,C", 1, [1], [2], [0, 0, 0], [], [[1, 2]], "30+20+30"]
  - template: |-
      {{ [users | sort(attribute='age,name', reverse=true) | map(attribute='name'), ['b', 'A', 'a'] | sort, ['a', 'A', 1] | unique, users | unique(attribute='age') | length, list | min, (users | max(attribute='age')).name, users | sum(attribute='age'), users | sum('tags', []), list | reverse, list | last, [] | first | d('-')] }}
    gives: [["c", "b", "A"], ["A", "a", "b"], ["a", 1], 2, 1, "b", 80, ["x", "y", "z"], [2, 1, 3], 2, "-"]
  - template: |-
      {{ [1, 'a'] | sort }}
  - template: |-
      {{ [list | batch(2, 0), list | slice(2, 0), [1, [2, [3, none]]] | flatten, [1, [2, [3]]] | flatten(1), list | union([5]) | sort, list | intersect([2]), list | difference([1, 3]), list | symmetric_difference([1, 2, 3, 4]), list | zip('ab'), list | zip_longest('a', fillvalue=0), [1, 2] | product('ab'), list | permutations(2), list | combinations(2)] }}
    gives: [[[3, 1], [2, 0]], [[3, 1], [2, 0]], [1, 2, 3], [1, 2, [3]], [1, 2, 3, 5], [2], [2], [4], [[3, "a"], [1, "b"]], [[3, "a"], [1, 0], [2, 0]], [[1, "a"], [1, "b"], [2, "a"], [2, "b"]], [[3, 1], [3, 2], [1, 3], [1, 2], [2, 3], [2, 1]], [[3, 1], [3, 2], [1, 2]]]
  - template: |-
      {% for age, group in users | groupby('age') %}{{ age }}:{{ group | length }} {% endfor %}{{ users | groupby('age') | map(attribute='grouper') }}
    gives: "20:1 30:2 [20, 30]"
  - template: |-
      {{ [map | combine({'a': {'d': 1}}), map | combine({'a': {'c': [2, 3]}}, recursive=true, list_merge='append_rp'), [{'a': 1}, {'b': 2}] | combine, map | combine({'b': omit}), map | dict2items | items2dict, map | dictsort, map | items, users | rekey_on_member('name') | list, users | subelements('tags') | map('last')] }}
    gives: [{"b": 1, "a": {"d": 1}}, {"b": 1, "a": {"c": [1, 2, 3]}}, {"a": 1, "b": 2}, {"a": {"c": [1, 2]}}, {"b": 1, "a": {"c": [1, 2]}}, [["a", {"c": [1, 2]}], ["b", 1]], [["b", 1], ["a", {"c": [1, 2]}]], ["b", "A", "c"], ["x", "y", "z"]]
  - template: |-
      {{ mixed | to_yaml }}
    gives: "b: true\ne: {}\nf: 1.0e+20\nl:\n- [1]\n- k: []\nn: null\ns: ['yes', '1.0', '', '2024-01-01', 'a: b', é, ' x', '~', '010']\nt: 'two\n\n  lines\n\n  '\n"
  - template: |-
      {{ mixed | to_nice_yaml }}
    gives: "b: true\ne: {}\nf: 1.0e+20\nl:\n-   - 1\n-   k: []\nn: null\ns:\n- 'yes'\n- '1.0'\n- ''\n- '2024-01-01'\n- 'a: b'\n- é\n- ' x'\n- '~'\n- '010'\nt: 'two\n\n    lines\n\n    '\n"
  - template: |-
      {{ mixed | to_nice_yaml(indent=2, sort_keys=false, explicit_start=true) }}{{ 'a' | to_yaml }}{{ {'k': 'word ' * 30 ~ 'x'} | to_nice_yaml }}{{ map | to_yaml(default_style='"') }}{{ range(40) | list | to_yaml(width=30) }}
    gives: "---\nt: 'two\n\n  lines\n\n  '\nn: null\nf: 1.0e+20\ns:\n- 'yes'\n- '1.0'\n- ''\n- '2024-01-01'\n- 'a: b'\n- é\n- ' x'\n- '~'\n- '010'\ne: {}\nl:\n- - 1\n- k: []\nb: true\na\nk: word word word word word word word word word word word word word word word word\n    word word word word word word word word word word word word word word x\n\"a\":\n  \"c\":\n  - ! \"1\"\n  - ! \"2\"\n\"b\": ! \"1\"\n[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10,\n  11, 12, 13, 14, 15, 16, 17, 18,\n  19, 20, 21, 22, 23, 24, 25, 26,\n  27, 28, 29, 30, 31, 32, 33, 34,\n  35, 36, 37, 38, 39]\n"
  - template: |-
      {{ mixed | to_json }}{{ mixed | to_nice_json }}{{ map | to_json(indent=1) }}{{ mixed | to_json(ensure_ascii=false, separators=(',', ':')) }}{{ {'b': '<', 'a': 1} | tojson }}{{ {1: 2} | to_json }}
    gives: "{\"t\": \"two\\nlines\\n\", \"n\": null, \"f\": 1e+20, \"s\": [\"yes\", \"1.0\", \"\", \"2024-01-01\", \"a: b\", \"\\u00e9\", \" x\", \"~\", \"010\"], \"e\": {}, \"l\": [[1], {\"k\": []}], \"b\": true}{\n    \"b\": true,\n    \"e\": {},\n    \"f\": 1e+20,\n    \"l\": [\n        [\n            1\n        ],\n        {\n            \"k\": []\n        }\n    ],\n    \"n\": null,\n    \"s\": [\n        \"yes\",\n        \"1.0\",\n        \"\",\n        \"2024-01-01\",\n        \"a: b\",\n        \"\\u00e9\",\n        \" x\",\n        \"~\",\n        \"010\"\n    ],\n    \"t\": \"two\\nlines\\n\"\n}{\n \"b\": 1,\n \"a\": {\n  \"c\": [\n   1,\n   2\n  ]\n }\n}{\"t\":\"two\\nlines\\n\",\"n\":null,\"f\":1e+20,\"s\":[\"yes\",\"1.0\",\"\",\"2024-01-01\",\"a: b\",\"é\",\" x\",\"~\",\"010\"],\"e\":{},\"l\":[[1],{\"k\":[]}],\"b\":true}{\"a\": 1, \"b\": \"\\u003c\"}{\"1\": 2}"
  - template: |-
      {{ [mixed | to_json | from_json == mixed, mixed | to_nice_yaml | from_yaml == mixed, '' | from_yaml, 'a: yes' | from_yaml, '[1.0, 2]' | from_json, 'a' | from_yaml_all] }}
    gives: [true, true, null, {"a": true}, [1.0, 2], ["a"]]
  - template: |-
      {{ ['é' | b64encode, 'w6k=' | b64decode, 'a' | b64encode(encoding='utf-16-le'), '/w==' | b64decode | b64encode, 'a' | hash, 'a' | hash('sha256'), 1 | md5, 'a' | to_uuid] }}
    gives: ["w6k=", "é", "YQA=", "/w==", "86f7e437faa5a7fce15d1ddcb9eaeaea377667b8", "ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb", "c4ca4238a0b923820dcc509a6f75849b", "9b6d1a0c-51b1-5093-93fc-cf09a700edff"]
  - template: |-
      {{ ['a' | password_hash('sha512', 'abc', rounds=1000), 'a' | password_hash('sha256', 'abc', rounds=5000), 's' | vault('pw', salt='x'), 's' | vault('pw') | unvault('pw')] }}
    gives: ["$6$rounds=1000$abc$Ino1BRLR.5wbV91XVnjfwD9xdqRFpESlRxp.57jq5zEvfZ8nvIMHbgiPaffW.6FwQ12rjeAc4h2bSsi2VYd2m0", "$5$abc$HHlb8QMClR55.dRTU4JXNgHGkR1U6jlbNtlfDN528y0", "$ANSIBLE_VAULT;1.2;AES256;filter_default\n37380a31633631316166366238313963653237646231646539666666396435363065666433653630\n3861303361613065313732303136653766616231303433313130610a326562303362613763353564\n3563613262613834396630643063313563623331\n", "s"]
  - template: |-
      {{ [100 | random(seed='a'), 60 | random(10, 5, seed=7), list | random(seed='host'), [1, 2, 3, 4] | shuffle(seed='a'), lookup('password', '/dev/null length=8 chars=digits,ascii_letters seed=s'), lookup('password', '/dev/null', seed='s')] }}
    gives: [34, 35, 3, [2, 1, 4, 3], "utJlM0F0", "96RaapZT_wr0ez2_092i"]
  - template: |-
      {{ [text | regex_replace('(?P<a>\w+) (\w+)', '\2 \g<a>'), 'a' | regex_replace('(.*)', '<\1>'), 'a' | regex_replace('^(.*)$', '<\1>'), text | regex_replace('L', '', ignorecase=true, count=1), text | regex_search('(?<=o )W.'), text | regex_search('(H)(x)?', '\1', '\2'), text | regex_search('z'), text | regex_findall('(l)(.)'), text | regex_findall('o.'), 'a.b-c' | regex_escape, 'a[{' | regex_replace('[[{]', '_'), mixed.t | regex_search('lines$'), mixed.t | regex_findall('^.', multiline=true), 'a{b}' | regex_replace('{b}', '')] }}
    gives: ["World Hello", "<a><>", "<a>", "Helo World", "Wo", ["H", null], null, [["l", "l"], ["l", "d"]], ["o ", "or"], "a\\.b\\-c", "a__", "lines", ["t", "l"], "a"]
  - template: |-
      {{ [mixed.t | indent(2), mixed.t | indent('> ', true, true), 'a-b c' | title, 'aB' | capitalize, 'a' | center(4), text | truncate(8, leeway=0), text | wordcount, "a'b" | quote, '' | quote, '<a>' | e, '<b>a</b>  &amp;' | striptags, {'a': '<'} | xmlattr, 'a b' | split, ' a ' | trim, ('well-known words ' * 3 ~ 'abcdefghijklmnop') | wordwrap(12), 'see http://example.com/c.' | urlize] }}
    gives: ["two\n  lines\n", "> two\n> lines\n> ", "A-B C", "Ab", " a  ", "Hello...", 2, "'a'\"'\"'b'", "''", "&lt;a&gt;", "a &", " a=\"&lt;\"", ["a", "b"], "a", "well-known\nwords well-\nknown words\nwell-known\nwords abcdef\nghijklmnop", "see <a href=\"http://example.com/c\" rel=\"noopener\">http://example.com/c</a>."]
  - template: |-
      {{ 'a' | comment }}{{ mixed.t | comment('cblock') }}{{ 'a' | comment('xml') }}{{ 'a' | comment('erlang', prefix='x', postfix_count=2) }}{{ 'a' | comment(decoration='; ') }}
    gives: "#\n# a\n#/*\n *\n * two\n * lines\n * \n *\n */<!--\n -\n - a\n -\n-->x\n% a\n%\n%;\n; a\n;"
  - template: |-
      {{ ['/a/b.tar.gz' | basename, '/a/' | dirname, '/a' | dirname, 'a/.b' | splitext, 'a.b.c' | splitext, ['a', '/b', 'c/'] | path_join, 'a/../../b//./c' | normpath, '/a/b' | relpath('/a/c/d'), ['/a/b/c', '/a/b/d'] | commonpath, 'C:\a\b' | win_dirname, 'C:\a' | win_splitdrive, '$COLOUR/${NO}' | expandvars] }}
    gives: ["b.tar.gz", "/a", "/", ["a/.b", ""], ["a.b", ".c"], "/b/c/", "../b/c", "../../b", "/a/b", "C:\\a", ["C:", "\\a"], "red/${NO}"]
  - template: |-
      {{ ['http://u:p@H:80/a?b#c' | urlsplit, 'a b/é' | urlencode, {'a': 'b c/'} | urlencode, 'a+%20' | urldecode, text | type_debug, map | type_debug] }}
    gives: [{"fragment": "c", "hostname": "h", "netloc": "u:p@H:80", "password": "p", "path": "/a", "port": 80, "query": "b", "scheme": "http", "username": "u"}, "a%20b/%C3%A9", "a=b+c%2F", "a  ", "str", "dict"]
  - template: |-
      {% set a = '2020-01-02 03:04:05' | to_datetime %}{% set d = a - '2019-12-31' | to_datetime('%Y-%m-%d') %}{{ a }} {{ d }} {{ d.days }} {{ d.total_seconds() }} {{ a.strftime('%d %b %f') }} {{ a.year }} {{ a + d > a }} {{ '%F %T' | strftime(86400, utc=true) }} {{ ('2020-01-02T03:04:05.123Z' | to_datetime('%Y-%m-%dT%H:%M:%S.%fZ')).isoformat() }} {{ ('2020-01-02T03:04:05+01:00' | to_datetime('%Y-%m-%dT%H:%M:%S%z')).timestamp() }} {{ now().year > 2000 }}
    gives: "2020-01-02 03:04:05 2 days, 3:04:05 2 183845.0 02 Jan 000000 2020 True 1970-01-02 00:00:00 2020-01-02T03:04:05.123000 1577930645.0 True"
  - template: |-
      {{ [text is match('hello', ignorecase=true), text is match('World'), text is ansible.builtin.search('World'), 1 is number, true is integer, text is sequence, map is mapping, list is contains(1), [1] is subset(list), 6 is divisibleby 3, 'no' is truthy(convert_bool=true), list is all, 'a:b' is uri, 'a:b' is url, result is failed, result is changed, result is not skipped, result is finished, '/' is directory, '/' is mount, 'a' is lower, nothing is sameas none] }}
    gives: [true, false, true, true, false, true, true, true, true, true, false, true, true, false, true, true, true, true, true, true, true, true]
  - template: |-
      {{ ['1.10' is version('1.9', '>'), 'v1.2' is version('v1.2.0', 'lt'), 4.1 is version(4, 'ge'), '1.0a1' is version('1.0', '<', strict=true), '1.0.0-rc.2' is version('1.0.0-rc.10', '<', version_type='semver'), '1.0.dev1' is version('1.0a1', '<', version_type='pep440'), '1.0' is version('1', version_type='pep440')] }}
    gives: [true, true, true, true, true, true, true]
  - template: |-
      {{ '1.a' is version('1.2', '>') }}
  - template: |-
      {{ text is failed }}
  - template: |-
      {{ [lookup('list'), lookup('list', 1, 2), lookup('list', 'a', 'b'), lookup('env', 'COLOUR'), lookup('env', 'NO'), lookup('env', 'NO', default=1), lookup('file', 'no', errors='ignore'), lookup('file', nope) | d(1), lookup('vars', 'text'), lookup('vars', 'no', default=2), q('varnames', '^tex'), lookup('ansible.builtin.file', 'data.txt')] }}
    gives: [[], [1, 2], "a,b", "red", "", 1, null, 1, "Hello World", 2, ["text"], "  {{ not rendered }}"]
  - template: |-
      {{ [q('items', [1, [2]], 3), q('dict', map), q('nested', [1], ['a', 'b']), q('together', [1], [2, 3]), q('indexed_items', ['a']), q('subelements', users, 'tags') | length, q('sequence', 'start=0 end=4 stride=2 format=n%02d'), q('sequence', '2-3'), q('sequence', count=2), q('sequence', 'count=0')] }}
    gives: [[1, [2], 3], [{"key": "b", "value": 1}, {"key": "a", "value": {"c": [1, 2]}}], [[1, "a"], [1, "b"]], [[1, 2], [null, 3]], [[0, "a"]], 3, ["n00", "n02", "n04"], ["2", "3"], ["1", "2"], []]
  - template: |-
      {{ [lookup('ini', 'port section=web file=data.ini'), lookup('ini', 'path', section='web', file='data.ini'), lookup('csvfile', 'a file=data.csv delimiter=, col=2'), q('fileglob', 'data.*') | map('basename') | sort, lookup('first_found', ['no', 'data.txt']) | basename, q('first_found', {'files': ['no'], 'skip': true})] }}
    gives: ["80", "/srv/www", "x, y", ["data.csv", "data.ini", "data.txt"], "data.txt", []]
  - template: |-
      {{ [lookup('template', 'lone.j2'), lookup('template', 'header.j2'), lookup('template', 'child.j2'), lookup('template', 'part.j2', template_vars={'own': 2})] }}
    gives: [[3, 1, 2], "Hello World {{ x }}\n", "<base Hello World>\n", "Hello World 2\n"]
  - template: |-
      {{ lookup('template', 'whole.j2') }}
    gives: "Hello World 1[3, 1, 2]<a>-<b>2 Ansible managed\n"
  - template: |-
      {{ ['%r' % 'a', '%d' % 1.5, '%s' % 0.1234567891, '%5s%%' % true, map | pprint] }}
    gives: ["'a'", "1", "0.1234567891", " True%", "{'b': 1, 'a': {'c': [1, 2]}}"]
  - template: |-
      {% set all = ['10.0.0.5', '10.0.0.5/24', '10.0.0.0/24', '10.0.0.255/24', '10.0.0.1/31', '2001:db8::5/64', '8.8.8.8', 'x'] %}{% for query in ['', 'address', 'host', 'host/prefix', 'net', 'subnet', 'netmask', 'prefix', 'broadcast', 'size', 'size_usable', 'int', 'type', 'public', 'private', 'revdns', 'ipv6', '6to4', -1, 300, '10.0.0.0/8'] %}{{ all | ansible.utils.ipaddr(query) }}{% endfor %}
    gives: "['10.0.0.5', '10.0.0.5/24', '10.0.0.0/24', '10.0.0.255/24', '10.0.0.1/31', '2001:db8::5/64', '8.8.8.8']['10.0.0.5', '10.0.0.5', '10.0.0.255', '10.0.0.1', '2001:db8::5', '8.8.8.8']['10.0.0.5/32', '10.0.0.5/24', '10.0.0.255/24', '10.0.0.1/31', '2001:db8::5/64', '8.8.8.8/32']['10.0.0.5/32', '10.0.0.5/24', '10.0.0.1/31', '2001:db8::5/64', '8.8.8.8/32']['10.0.0.0/24']['10.0.0.5/32', '10.0.0.0/24', '10.0.0.0/24', '10.0.0.0/24', '10.0.0.0/31', '2001:db8::/64', '8.8.8.8/32']['255.255.255.255', '255.255.255.0', '255.255.255.0', '255.255.255.0', '255.255.255.254', 'ffff:ffff:ffff:ffff::', '255.255.255.255'][32, 24, 24, 24, 31, 64, 32]['10.0.0.255', '10.0.0.255', '10.0.0.255', '2001:db8::ffff:ffff:ffff:ffff'][1, 256, 256, 256, 2, 18446744073709551616, 1][254, 254, 254, 2, 18446744073709551614][167772165, '167772165/24', '167772160/24', '167772415/24', '167772161/31', '42540766411282592856903984951653826565/64', 134744072]['address', 'address', 'network', 'address', 'address', 'address', 'address']['8.8.8.8']['10.0.0.5', '10.0.0.5/24', '10.0.0.0/24', '10.0.0.255/24', '10.0.0.1/31', '2001:db8::5/64']['5.0.0.10.in-addr.arpa.', '5.0.0.10.in-addr.arpa.', '0.0.0.10.in-addr.arpa.', '255.0.0.10.in-addr.arpa.', '1.0.0.10.in-addr.arpa.', '5.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.8.b.d.0.1.0.0.2.ip6.arpa.', '8.8.8.8.in-addr.arpa.']['::ffff:10.0.0.5/128', '::ffff:10.0.0.5/120', '::ffff:10.0.0.0/120', '::ffff:10.0.0.255/120', '::ffff:10.0.0.1/127', '2001:db8::5/64', '::ffff:8.8.8.8/128']['2002:0a00:0005::1/48', '2002:0a00:0005::1/48', '2002:0a00:00ff::1/48', '2002:0a00:0001::1/48', '2002:0808:0808::1/48']['10.0.0.5', '10.0.0.255/24', '10.0.0.255/24', '10.0.0.255/24', '10.0.0.1/31', '2001:db8::ffff:ffff:ffff:ffff/64', '8.8.8.8']['10.0.0.5', '2001:db8::12c/64', '8.8.8.8']['10.0.0.5', '10.0.0.5/24', '10.0.0.0/24', '10.0.0.255/24', '10.0.0.1/31']"
  - template: |-
      {{ ['x' | ansible.utils.ipaddr, '::1' | ansible.utils.ipv4, ['::1', 'a', '1.1.1.1'] | ansible.utils.ipwrap, '10.0.0.0/24' | ansible.utils.ipmath(-10), '10.0.0.0/24' | ansible.utils.nthhost(5), '10.0.0.0/24' | ansible.utils.ipaddr('range_usable'), '10.0.0.0/24' | ansible.utils.ipsubnet(26), '10.0.0.0/24' | ansible.utils.ipsubnet(26, -1), '10.0.0.5' | ansible.utils.ipsubnet(20), '10.0.0.5' | ansible.utils.ipsubnet('10.0.0.0/16'), '10.0.0.5/24' | ansible.utils.next_nth_usable(2), ['10.0.0.0/25', '10.0.0.128/25'] | ansible.utils.cidr_merge, '1A:2b:3c:4d:5e:6f' | ansible.utils.macaddr('cisco'), '2001:db8::/64' | ansible.utils.slaac('1A:2b:3c:4d:5e:6f'), '::1' is ansible.utils.ipv6, '10.0.0.1' is ansible.utils.in_network('10.0.0.0/8')] }}
    gives: [false, false, ["[::1]", "a", "1.1.1.1"], "9.255.255.246", "10.0.0.5", "10.0.0.1-10.0.0.254", "4", "10.0.0.192/26", "10.0.0.0/20", "6", "10.0.0.7", ["10.0.0.0/24"], "1a2b.3c4d.5e6f", "2001:db8::182b:3cff:fe4d:5e6f", true, true]
  - template: |-
      {% set x = nope %}{{ x is defined }}{% set y = lazy %}{% set _ = [].append(1) %}{{ y.good }}{{ lazy | length }}{{ 'bad' in lazy }}
    gives: "FalseHello World3True"
  - template: |-
      {{ [nothing | length] }}
  - template: |-
      {{ [text.0, (text | list)[:2], map | list, map | first, 'a' in map.keys(), 5 | string, 1.0 | string, true | lower, '1,2'.split(',') | map('int') | sum, '' | split(','), 10 / 5, 1e3 | int, '010' | int, 3 // 1.5] }}
    gives: ["H", ["H", "e"], ["b", "a"], "b", true, "5", "1.0", "true", 3, [""], 2.0, 1000, 10, 2.0]
  - template: |-
      {{ [users | selectattr('tags') | length, users | selectattr('x', 'undefined') | length, users | map(attribute='tags') | flatten | last, [[1, 2]] | map('join', '-'), [{'a': {'b': 1}}] | selectattr('a.b', 'equalto', 1) | length, nothing | map('upper'), list | select('in', [1, 2])] }}
    gives: [2, 3, "z", ["1-2"], 1, [], [1, 2]]
  - template: |-
      {% for x in [] %}a{% else %}b{% endfor %}{% for x in map %}{{ x }}{{ loop.length }}{{ loop.revindex0 }}{% set z = 1 %}{% endfor %}{{ z | d('-') }}{% for c in 'ab' %}{{ c }}{% endfor %}
    gives: "bb21a20-ab"
  - template: |-
      {% macro a(n) %}{% if n %}{{ n }}{{ a(n - 1) }}{{ b() }}{% endif %}{% endmacro %}{% macro b() %}{{ text[0] }}{% endmacro %}{{ a(2) }}
    gives: "21HH"
  - template: |-
      {{ text is defined and text | length > 0 and not nope is defined and (nope is not defined or nope > 1) and -1 is lt(0) }}
    gives: true
  - template: |-
      {{ [{'a': 1} | combine({'b': 2}, {'c': 3}), {} | combine(*[{'a': 1}]), dict(list | zip('abc')) | length, dict(map, b=2), text | replace('l', 1), 0.1 + 0.2, 100000 * 100000 * 100000 * 10000] }}
    gives: [{"a": 1, "b": 2, "c": 3}, {"a": 1}, 3, {"b": 2, "a": {"c": [1, 2]}}, "He11o Wor1d", 0.30000000000000004, 10000000000000000000]
  - template: |-
      {{ [text | regex_replace('\s+', '\\n'), 'a.b' | regex_replace('\.', '-'), 'a/b' | regex_replace('\/', '\-'), 'a:b' | regex_replace('\:|\_|\=|\"|\ |\#|\@|\,', ''), 'ab' is search('(?i)AB'), 'aa' is search('(a)\1'), 'a-1' is match('[\w.-]+$'), 'a]' | regex_replace('[]]', ''), 'v1' | regex_replace('^v?', ''), 'a' | regex_search('(?P<x>a)', '\g<x>')] }}
    gives: ["Hello\\nWorld", "a-b", "a\\-b", "ab", true, true, true, "a", "1", ["a"]]
  - template: |-
      {{ {'a': 'x\ty', 'b': mixed.t ~ ' z ', 'c': '-', 'd': '1e3', 'e': '0o7', 'f': 'null', 'g': '1:30', 'h': '{a}', 'i': 0.00001, 'j': 'y', 'k': '1_0'} | to_nice_yaml }}
    gives: "a: x\\ty\nb: \"two\\nlines\\n z \"\nc: '-'\nd: 1e3\ne: 0o7\nf: 'null'\ng: '1:30'\nh: '{a}'\ni: 1.0e-05\nj: y\nk: '1_0'\n"
  - template: |-
      {{ ('2024-01-02 03:04:05' | to_datetime).replace(2020, hour=0).isoformat() }}
    gives: "2020-01-02T00:04:05"
