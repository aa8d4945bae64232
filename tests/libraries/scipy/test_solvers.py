"""scipy.optimize and scipy.integrate, held against the real library."""

import pytest

from tests.libraries.tables import table_tests

pytest.importorskip("scipy")
HEAD = """
    import numpy as np
    from scipy import integrate, optimize
    from scipy.integrate import odeint, quad, solve_ivp
    from scipy.optimize import curve_fit, fsolve, least_squares, leastsq, linprog, minimize
    t, v, A = np.linspace(0, 1, 9), np.ones(3), np.eye(4, 3)
    def bowl(x): return np.sum((x - 1) ** 2)
    def slope(x): return 2 * (x - 1)
    def line(x, a, b=0): return a * x + b
    def decay(t, y, k=1): return -k * y
"""
METHODS = "Nelder-Mead", "Powell", "CG", "BFGS", "L-BFGS-B", "TNC", "COBYLA", "SLSQP", "trust-constr"
EXACT = [
    *(f"minimize(bowl, [0, 0], method='{name}', jac=slope, options={{'maxiter': 4}}).x" for name in METHODS),
    *(f"optimize.{name}(bowl, [[0], [0]], disp=False)" for name in ("fmin", "fmin_bfgs", "fmin_cg")),
    *(f"optimize.{name}(lambda x, k: x - k, -1, 2, args=0.5)" for name in ("brentq", "brenth", "bisect", "ridder")),
    *(f"optimize.{name}(bowl, [(0, 2)] * 2, maxiter=1).x" for name in ("differential_evolution", "dual_annealing")),
    "r = minimize(lambda x, k: (x - k) ** 2, 0, args=3); print(r, r.message); r['x']",
    "minimize(lambda x: (bowl(x), slope(x)), v, jac=True, bounds=[(0, 1)] * 3).x",
    "minimize(bowl, v, constraints={'type': 'eq', 'fun': lambda x, k: x[0] - k, 'args': (1,)}).x",
    "optimize.fmin_bfgs(bowl, v, slope, disp=False), optimize.basinhopping(bowl, v, 1).x",
    "optimize.fmin_tnc(bowl, [[0], [0]], slope, disp=0)[0], optimize.fmin_l_bfgs_b(bowl, A, approx_grad=True)[0]",
    "integrate.solve_bvp(lambda x, y: y[::-1], lambda a, b: [a[0], b[0]], t, np.ones((2, 9))).sol(v)",
    "leastsq(lambda p, y: line(t, *p) - y, [[1], [1]], args=t)[0]",
    "fsolve(slope, [0, 0]), fsolve(slope, 0), optimize.root(slope, v).x, optimize.root(slope, v, method='lm').x",
    "r = least_squares(lambda p, y, k: line(t, *p) - k * y, [1, 1], args=(t,), kwargs={'k': 2}); r.x, r.fun, r.jac",
    "curve_fit(line, t, t), curve_fit(line, list(t), t, p0=1), curve_fit(line, t[:1], t[:1], bounds=(0, 2))",
    "curve_fit(lambda x, *p: p[0] * x[0] + p[1] * x[1], (t, t * t), t, [1, 1])",
    "optimize.nnls(A, np.ones(4))[0], optimize.lsq_linear(A, np.ones(4)).x, optimize.linear_sum_assignment(A)",
    "odeint(lambda y, t, k: [y[1], -k * y[0]], [1, 0], t, (2,)), odeint(decay, 1, t, tfirst=True)",
    "r = solve_ivp(decay, (0, 1), [1, 2], t_eval=t, args=(2,), dense_output=True); r.y[:, 0], r.sol(t), r.sol(0.5)",
    "solve_ivp(lambda t, y: 1, (0, 1), [1j, 2]).y[:, 0], solve_ivp(lambda t, y: y[None], (0, 1), v).y[:, 0]",
    "quad(np.sin, 0, np.inf), quad(line, 0, 1, args=2), integrate.dblquad(line, 0, 1, 0, lambda x: x)[0]",
    "integrate.trapezoid(t, t), integrate.trapezoid(A, dx=2, axis=0), integrate.simpson(A, x=v.cumsum())",
    "integrate.cumulative_trapezoid(t, t), integrate.cumulative_trapezoid(A, axis=0, initial=0)",
]
SOUND = {
    "r = minimize(bowl, v); r.jac, r.hess_inv.shape, optimize.approx_fprime(v, bowl)": "(f64[3], (3, 3), f64[3])",
    "minimize(bowl, v).fun": "f64 | float",
    "optimize.minimize_scalar(lambda x: (x - 1) ** 2, bounds=(0, 2)).x": "f64 | float",
    "optimize.newton(lambda x: x * x - 2, 1.0, lambda x: 2 * x)": "f64 | float",
    "linprog(v, A, np.ones(4), [[1, 1, 1]], [1]).x": "f64[3] | None",
    "solve_ivp(decay, (0, 1), v).y": "f64[3, _]",
    "solve_ivp(lambda t, y: 9 * y * y, (0, 1), v * 0 + 1, t_eval=t).y": "f64[3, _]",
    "solve_ivp(decay, (0, 1), v, t_eval=t, events=lambda t, y: y[0]).y": "f64[3, _]",
    "seen = []; minimize(lambda x: seen.append(x) or bowl(x), v * 0); np.array(seen)": "f64[_, 3]",
    "seen = [v]; minimize(bowl, v * 0, callback=lambda x: seen.append(x)); np.array(seen)": "f64[_, 3]",
    "seen = []; minimize(bowl, v * 0, callback=lambda intermediate_result: seen.append(1)); seen": "Any",
    "n = 0\ndef f(x):\n  nonlocal n\n  n += 1\n  return x\nquad(f, 0, 1)\nnp.ones(n)": "f64[_]",
    "solve_ivp(decay, (0, 1), v, events=[lambda t, y: y[0], lambda t, y: t - 0.5]).t_events": "[f64[_], f64[_]]",
    "integrate.tplquad(lambda z, y, x: 1, 0, 1, 0, 1, 0, 1)[0]": "float",
}
FAILS = {
    "minimize(bowl, A)": "x0",
    "minimize(slope, v)": "must return one number",
    "minimize(line, v)": "argument",
    "solve_ivp(decay, (0, 1), v, t_eval=t).y @ v": "9 is not 3",
    "minimize(line, v, method='TNC', jac=line)": "argument",
    "minimize(lambda x: x @ t, v)": "3 is not 9",
    "minimize(bowl, v, bounds=[(0, 1)] * 2)": "2 bounds for 3 variables",
    "minimize(bowl, v * 0, jac=lambda x: slope(x)[:, None])": "the gradient has the shape [3, 1]",
    "minimize(bowl, v, constraints=[{'type': 'eq', 'fun': lambda x: x[3]}])": "out of",
    "optimize.fmin(slope, v)": "must return one number",
    "optimize.brentq(lambda x: x * v, -1, 1)": "must return one number",
    "leastsq(bowl, v)": "1 residuals are too few for 3 parameters",
    "leastsq(lambda p: A * p, v)": "the function's result",
    "least_squares(lambda p: A * p, v)": "the function's result",
    "least_squares(bowl, v, method='lm')": "too few",
    "fsolve(lambda x: x[:2], v)": "2 values for 3 unknowns",
    "curve_fit(line, t, v)": "do not broadcast",
    "curve_fit(line, t, t, p0=v)": "argument",
    "curve_fit(line, t[:, None], t)": "the model's result",
    "curve_fit(line, t[:1], t[:1])": "too few",
    "linprog(v, A.T, v)": "A_ub has 4 columns, but c has 3",
    "linprog(v, A_eq=A, b_eq=v)": "A_eq has 4 rows, but b_eq has 3",
    "linprog(v, v, [1])": "A_ub",
    "optimize.nnls(A, v)": "4 rows",
    "optimize.linear_sum_assignment(v)": "the cost matrix",
    "odeint(decay, A, t)": "y0",
    "odeint(decay, v, t, args=2)": "args must be a tuple",
    "odeint(lambda y, t: y[:2], v, t)": "2 derivatives for the 3 values",
    "odeint(lambda y, t: y[:, None], v, t)": "the function's result",
    "solve_ivp(decay, (0, 1), 1.0)": "y0",
    "solve_ivp(decay, t, v)": "t_span has 9 values",
    "solve_ivp(decay, (0, 1), v, args=2)": "args must be a tuple",
    "solve_ivp(lambda t, y: y[:2], (0, 1), v)": "does not broadcast",
    "solve_ivp(lambda t, y: v[:, None], (0, 1), v)": "does not broadcast",
    "integrate.solve_bvp(decay, np.add, t, np.ones((9, 2)))": "y has 2 columns",
    "integrate.solve_bvp(decay, lambda a, b: a[:1], t, np.ones((2, 9)))": "1 boundary conditions for 2",
    "integrate.solve_bvp(lambda x, y: y.T, np.add, t, np.ones((2, 9)))": "a size 9 where y has 2",
    "leastsq(lambda p: p[:, None], v)": "the function's result",
    "fsolve(lambda p: p[:, None], 1)": "the function's result",
    "curve_fit(line, t[:, None], t[:, None])": "the model's result",
    "quad(lambda x: x * v, 0, 1)": "must return one number",
    "quad(np.sin, 0, t)": "a limit must be one number",
    "integrate.trapezoid(t, v)": "do not broadcast",
    "integrate.simpson(t, x=v)": "x has 3 points, but y has 9",
    "solve_ivp(decay, (0, 1), v, events=lambda t, y: y[3])": "out of bounds",
    "solve_ivp(decay, (0, 1), v, args=(1,), events=lambda t, y: t)": "argument",
    "integrate.tplquad(line, 0, 1, 0, 1, 0, 1, args=(1,))": "argument",
}

test_exact, test_sound, test_fails = table_tests(HEAD, EXACT, SOUND, FAILS)
