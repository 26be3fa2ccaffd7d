// outer > leaf
function leaf() {
  let state = 0;
  for (let step = 0; step < 1e6; step++) state = (state * 31 + step) | 0;
  return state;
}

function outer() {
  let sum = 0;
  for (let round = 0; round < 300; round++) sum += leaf();
  return sum;
}

console.log(outer());
