(* The theorem: on the three events the estimate is good, and they rarely fail. *)

From Coq Require Import Reals Lra Lia Psatz List.
From Chainproof Require Import Statement Sums Regime Elementary Graph Overlap Chain Existence.
From Chainproof Require Import Derivatives Fixtures Likelihood Probability Events.
Open Scope R_scope.

Section Assembly.
Variables (F : link) (M C2 C3 C4 : R) (n T : nat) (p : R) (u : nat -> R) (eps r : R) (K : nat).
Let P := 1 - (1 - p) ^ T.
Let kappa := INR T * C3 / C4.
Let w := 12 * eps * (INR T * C2) / C4.
Let dK := 40 * kappa * INR K * w.

Hypothesis Hvalid : valid F.
Hypothesis Hconcave : strictly_log_concave F.
Hypothesis Hconstants : constants F M C2 C3 C4.
Hypothesis HC : C4 <= C3.
Hypothesis HT : 1 <= INR T.
Hypothesis Hp : 0 <= p <= 1.
Hypothesis Hrange : forall i j, (i < n)%nat -> (j < n)%nat -> Rabs (u i - u j) <= M.
Hypothesis Hregime : regime (INR n) P eps r kappa K.
Hypothesis condition_b : dK <= 1.

Notation V := (subjects n).

Lemma estimate_on_the_events games :
  possible (fixtures n T) games ->
  degrees_bounded V (met games) P eps -> expands V (met games) P eps ->
  scores_small V P C4 w (pull F u games) ->
  estimate_within F n u (2 * dK) games.
Proof.
  intros Hpossible Hdegrees Hexpands Hscores.
  pose proof (C2_positive _ _ _ _ _ Hconstants) as HC2.
  pose proof (C4_positive _ _ _ _ _ Hconstants) as HC4.
  pose proof (eps_range _ _ _ _ _ _ Hregime) as Heps.
  assert (Hw : 0 < w) by (apply Rdiv_lt_0_compat; [repeat apply Rmult_lt_0_compat |]; lra).
  assert (Hcurved : curved V (met games) C4 kappa (pull F u games))
    by now apply (pull_curved F u Hconcave n T games Hpossible M C2).
  assert (Hsizes : regime (size V) P eps r kappa K) by now rewrite size_subjects.
  pose proof (fun e => errors_span V (met games) P eps r kappa C4 w K (subjects_distinct n) Hsizes
                         HC4 Hw condition_b Hdegrees Hexpands _ e Hcurved Hscores) as Hspan.
  destruct (root_exists V (pull F u games)) with (d := dK) as (e & Hroot).
  - intros i j a b Hi Hj. apply (Hcurved i j Hi Hj).
  - now apply pull_continuous.
  - apply pull_antisymmetric.
  - exact condition_b.
  - exact Hspan.
  - apply (estimate_from_root F u Hconcave n T games Hpossible e Hroot).
    intros e' Hroot' i j Hi Hj. apply in_subjects in Hi, Hj.
    apply Hspan; auto; intros k Hk _; rewrite (Hroot' k Hk); lra.
Qed.

(* The three events fail with chance at most 1/n^3 + 3/n^5, which leaves room. *)
Lemma estimate_is_likely :
  1 - 6 / INR n ^ 3 <= probability F n T p u (estimate_within F n u (2 * dK)).
Proof.
  pose proof (N_large _ _ _ _ _ _ Hregime) as HN.
  assert (Hpowers : 0 < / INR n ^ 5 <= / INR n ^ 3).
  { split; [apply Rinv_0_lt_compat, pow_lt; lra |].
    apply Rinv_le_contravar; [apply pow_lt; lra | apply Rle_pow; [lra | lia]]. }
  unfold probability. rewrite expectation_complement by assumption.
  enough (failure F p u (fixtures n T) (estimate_within F n u (2 * dK))
          <= / INR n ^ 5 + (/ INR n ^ 3 + (/ INR n ^ 5 + / INR n ^ 5)))
    by (unfold failure in *; lra).
  pose proof (failure_and F p u Hvalid Hp) as Hunion.
  eapply Rle_trans; [| apply Hunion; [| apply Hunion]].
  2: exact (degrees_event F n T p u eps r kappa K Hvalid Hp Hregime).
  2: exact (expansion_event F n T p u eps r kappa K Hvalid Hp Hregime).
  2: exact (scores_event F n T p u eps r kappa K Hvalid Hp Hregime M C2 C3 C4
              Hconcave Hconstants Hrange HT).
  apply failure_weaken; auto. intros games Hpossible (Hdegrees & Hexpands & Hscores).
  now apply estimate_on_the_events.
Qed.

End Assembly.

Theorem consistency_holds : consistency.
Proof.
  intros F M C2 C3 C4 Hvalid Hconcave Hconstants n T p u HT Hp Hrange D eps r kappa K dK HD Ha Hb.
  apply (le_INR 1) in HT. simpl in HT.
  assert (HM : 0 <= M).
  { destruct n as [| n]; [unfold D in HD; simpl in HD; lra |].
    eapply Rle_trans; [apply Rabs_pos | apply (Hrange 0%nat 0%nat); lia]. }
  pose proof (C4_le_C3 F Hvalid M C2 C3 C4 Hconstants HM) as HC.
  pose proof (C4_positive _ _ _ _ _ Hconstants) as HC4.
  assert (Hkappa : 1 <= kappa).
  { apply Rmult_le_reg_r with C4; [exact HC4 |].
    replace (kappa * C4) with (INR T * C3) by (unfold kappa; field; lra). clear - HT HC HC4. nra. }
  assert (HP : 0 <= 1 - (1 - p) ^ T <= 1) by (pose proof (power_in_unit (1 - p) T); lra).
  destruct (regime_from_conditions n _ kappa HP HD Hkappa Ha) as (steps & Hsteps & Hregime).
  change (K = INR steps) in Hsteps. unfold dK in *. rewrite Hsteps in *.
  assert (Hchance : 0 <= p <= 1) by lra.
  exact (estimate_is_likely F M C2 C3 C4 n T p u eps r steps
           Hvalid Hconcave Hconstants HC HT Hchance Hrange Hregime Hb).
Qed.
