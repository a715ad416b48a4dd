"""Theorem 3.2, checked by a proof assistant."""

from chainproof import Verdict
from chainproof.claims import Context, Undecidable, claim
from chainproof.formal import check_proof


@claim("thm-3.2-formal", "Theorem 3.2 in Coq, for finitely many outcomes", method="proof-assistant")
def formal_theorem(run: Context) -> Verdict:
    r"""Let a strictly log-concave link have finitely many outcomes, and each pair meet
    $\mathrm{Bin}(T, p)$ times. Put $D = n(1 - (1 - p)^T)$, $\kappa = T C_3 / C_4$ and
    $d_K = 480 \kappa \lfloor 2r \rfloor \varepsilon T C_2 / C_4$, with $\varepsilon$ and $r$
    formed from this $D$. If $D > 1$, $100 \kappa r \varepsilon \le 1$ and $d_K \le 1$, then with
    probability at least $1 - 6n^{-3}$ the maximiser of the likelihood exists, is unique up to a
    shift, and has errors that span at most $2 d_K$.

    The proof is in Coq, and rests on no other claim. Its exact statement is in
    chainproof/formal/coq/Statement.v. Continuous outcomes and "almost surely" are not covered.
    """
    if not run.formal:
        raise Undecidable("To check it, run chainproof verify thm-3.2-formal --formal.")
    return check_proof()
