#!/usr/bin/env bash
# Usage: installed.sh PYTHON REQUIREMENT. Installs anfer in a new environment, and uses it from outside the checkout.
set -euo pipefail
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
"$1" -m venv "$folder/venv"
"$folder/venv/bin/pip" install --quiet "$2"
cp "$(dirname "$0")/../examples/train_network.py" "$folder"
cd "$folder"
PATH=$folder/venv/bin:$PATH

cat > model.py <<'PYTHON'
import numpy as np

def loss(w, x):
    return np.tanh(x @ w).sum()

if __name__ == "__main__":
    loss(np.ones((3, 2)), np.ones((5, 4)))
PYTHON
types=('f32[3, 2]' 'f32[B, 3]')

test -f venv/lib/python*/site-packages/anfer/py.typed
test "$(anfer infer model.py:loss "${types[@]}")" = f32
[[ $(anfer opt model.py:loss "${types[@]}") == *'def loss'* ]]
[[ $(anfer grad model.py:loss "${types[@]}") == *'def '* ]]
[[ $(anfer check model.py || echo "status $?") == *'model.py:4'*'status 1' ]]
anfer explore model.py:loss "${types[@]}" -o page.html
grep -q addEventListener page.html
python train_network.py
echo "$2 works"
