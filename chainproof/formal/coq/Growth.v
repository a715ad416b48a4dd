(* Steps 4 to 7: sets that each hold a share of the neighbours of the one before grow by a factor
   sqrt D a step, until they hold a majority. This file knows nothing of links or errors. *)

From Coq Require Import Reals Lra Lia Psatz List.
From Chainproof Require Import Statement Sums Elementary Regime Graph.
Open Scope R_scope.

Section Growth.
Variables (V : list nat) (adjacent : nat -> nat -> Prop) (P eps r kappa : R) (K : nat).
Hypothesis HV : NoDup V.
Hypothesis Hregime : regime (size V) P eps r kappa K.
Hypothesis Hdegrees : degrees_bounded V adjacent P eps.
Hypothesis Hexpands : expands V adjacent P eps.

Let root := sqrt (size V * P).

(* Step 4. *)
Lemma grows_by_root A B t :
  overlaps V adjacent (25 * eps) A B -> 0 < t <= count V A -> t * P * root <= 1 ->
  t * root <= count V B.
Proof.
  intros Hoverlaps Ht Hsmall.
  pose proof (P_range _ _ _ _ _ _ Hregime) as HP. pose proof (N_large _ _ _ _ _ _ Hregime) as HN.
  pose proof (eps_range _ _ _ _ _ _ Hregime) as Heps.
  assert (Hroot : 1 < root) by apply (root_large Hregime).
  assert (Hepsroot : 1 <= eps * root) by apply (eps_times_root Hregime).
  assert (HtP : 0 < t * P) by (apply Rmult_lt_0_compat; lra).
  destruct (one_step V adjacent P eps (25 * eps) A B t) as (s & Hs & Hs1 & Hcount);
    auto; try lra; [clear - HtP Hsmall Hroot; nra |].
  (* c is the share of the reach that is lost where neighbourhoods overlap. *)
  set (c := (INR s - 1) * P / 2).
  assert (Hc : 0 <= c <= t * P) by (unfold c; clear - Hs Hs1 HP; nra).
  set (gain := (1 - 5 * eps) * (1 - c) - (1 - 25 * eps) * (1 + 5 * eps)).
  assert (Hgain : 1 <= gain * root).
  { assert (Hlinear : 15 * eps - t * P <= gain) by (unfold gain; clear - Hc Heps; nra).
    clear - Hlinear Hroot Hepsroot Hsmall. nra. }
  assert (Hreach : gain * INR s * (size V * P) < count V B).
  { assert (Hscale : 0 <= (1 - 5 * eps) * size V) by (apply Rmult_le_pos; lra).
    assert (Hsuccess : INR s * P * (1 - c) <= 1 - (1 - P) ^ s) by (apply some_success; lra).
    apply (Rmult_le_compat_l _ _ _ Hscale) in Hsuccess. unfold gain. lra. }
  rewrite <- (root_squared Hregime) in Hreach. fold root in Hreach.
  assert (Hsize : 0 <= t * root <= INR s * root) by (clear - Hs Ht Hroot; nra).
  clear - Hreach Hsize Hgain. nra.
Qed.

(* Step 7. *)
Lemma last_step A B :
  overlaps V adjacent (39 / 40) A B -> / P <= count V A -> size V / 2 < count V B.
Proof.
  intros Hoverlaps HA.
  pose proof (P_range _ _ _ _ _ _ Hregime) as HP. pose proof (N_large _ _ _ _ _ _ Hregime) as HN.
  pose proof (eps_range _ _ _ _ _ _ Hregime) as Heps.
  assert (Hinverse : 0 < / P /\ / P * P = 1) by (split; [apply Rinv_0_lt_compat | field]; lra).
  destruct (one_step V adjacent P eps (39 / 40) A B (/ P)) as (s & Hs & _ & Hcount);
    auto; try lra.
  assert (HsP : 1 <= INR s * P <= 2) by (clear - Hs Hinverse HP; nra).
  assert (Hmissed : (1 - P) ^ s <= 2 / 5) by (apply no_success; lra).
  assert (Hnet : 1 / 2 <= (1 - 5 * eps) * (1 - (1 - P) ^ s) - INR s * P * (1 + 5 * eps) / 40)
    by (clear - HsP Hmissed Heps; nra).
  apply (Rmult_le_compat_l (size V)) in Hnet; lra.
Qed.

Variable B : nat -> nat -> Prop.
Hypothesis Hstart : 1 <= count V (B 0).
Hypothesis Hshares : forall k, (k + 2 <= K)%nat -> overlaps V adjacent (25 * eps) (B k) (B (S k)).

(* Step 5. *)
Lemma geometric_growth k : (k + 2 <= K)%nat -> root ^ k <= count V (B k).
Proof.
  assert (Hroot : 1 < root) by apply (root_large Hregime).
  induction k as [| k IH]; intro Hk; [exact Hstart |].
  simpl. rewrite Rmult_comm. apply (grows_by_root (B k)).
  - apply Hshares. lia.
  - split; [apply pow_lt; lra | apply IH; lia].
  - apply (early_sizes_are_small Hregime). lia.
Qed.

(* Step 6, which the printed proof lacks. *)
Lemma one_more_step k : K = (k + 2)%nat -> / P <= count V (B (S k)).
Proof.
  intro Hk. pose proof (P_range _ _ _ _ _ _ Hregime) as HP.
  assert (Hroot : 1 < root) by apply (root_large Hregime).
  assert (Hpos : 0 < P * root) by nra.
  replace (/ P) with (/ (P * root) * root) by (field; lra).
  apply (grows_by_root (B k)); [apply Hshares; lia | split | right; field; lra].
  - now apply Rinv_0_lt_compat.
  - apply Rle_trans with (root ^ k); [| apply geometric_growth; lia].
    apply Rmult_le_reg_r with (P * root); [exact Hpos |].
    rewrite Rinv_l, <- Rmult_assoc by lra. now apply (last_size_is_large Hregime).
Qed.

Theorem reaches_majority last :
  overlaps V adjacent (39 / 40) (B (K - 1)) last -> size V / 2 < count V last.
Proof.
  intro Hlast. pose proof (K_at_least_2 Hregime). apply (last_step _ _ Hlast).
  replace (K - 1)%nat with (S (K - 2)) by lia. apply one_more_step. lia.
Qed.

End Growth.
