(* What condition (a) says about the sizes of the quantities in the theorem.
   Here N is the number of subjects, P the chance that a pair meets at all, and D = N P. *)

From Coq Require Import Reals Lra Lia Psatz.
From Chainproof Require Import Elementary.
Open Scope R_scope.

Record regime (N P eps r kappa : R) (K : nat) : Prop := {
  P_range : 0 < P <= 1;
  N_large : 5000 <= N;
  D_large : 5000 <= N * P;
  lnN_large : 1 <= ln N;
  eps_range : 0 < eps <= 1 / 100;
  eps_squared : eps ^ 2 * (N * P) = ln N;
  r_range : 1 <= r;
  r_ratio : r * ln (N * P) = ln N;
  kappa_range : 1 <= kappa;
  condition_a : 100 * kappa * r * eps <= 1;
  K_floor : INR K <= 2 * r < INR K + 1;
}.

Lemma floor_is_natural x : 0 <= x -> exists K, IZR (Int_part x) = INR K /\ INR K <= x < INR K + 1.
Proof.
  intro Hx. destruct (base_Int_part x) as [Hbelow Habove].
  assert (-1 < Int_part x)%Z by (apply lt_IZR; lra).
  exists (Z.to_nat (Int_part x)). rewrite INR_IZR_INZ, Z2Nat.id by lia. lra.
Qed.

Lemma regime_from_conditions n P kappa :
  let D := INR n * P in
  let eps := sqrt (ln (INR n) / D) in
  let r := ln (INR n) / ln D in
  0 <= P <= 1 -> 1 < D -> 1 <= kappa -> 100 * kappa * r * eps <= 1 ->
  exists K, IZR (Int_part (2 * r)) = INR K /\ regime (INR n) P eps r kappa K.
Proof.
  intros D eps r HP HD Hkappa Ha. pose proof (pos_INR n) as Hn.
  assert (HDn : D <= INR n) by (unfold D; nra).
  assert (HP0 : 0 < P) by (unfold D in HD; nra).
  assert (HlnD : 0 < ln D <= ln (INR n)) by (split; [apply ln_positive | apply ln_monotone]; lra).
  assert (Hratio : r * ln D = ln (INR n)) by (unfold r; field; lra).
  assert (Hr : 1 <= r) by (clear - HlnD Hratio; nra).
  assert (Hquotient : 0 < ln (INR n) / D) by (apply Rdiv_lt_0_compat; lra).
  assert (Heps0 : 0 < eps) by now apply sqrt_lt_R0.
  assert (Hsquare : eps ^ 2 * D = ln (INR n)) by (unfold eps; rewrite pow2_sqrt; [field |]; lra).
  assert (Heps : eps <= 1 / 100).
  { assert (1 <= kappa * r) by (clear - Hkappa Hr; nra). clear - H Ha Heps0. nra. }
  (* There are at least two subjects, so (a) already forces D to be in the thousands. *)
  assert (Hhalf : / 2 < ln (INR n)).
  { apply Rlt_le_trans with (ln 2); [apply ln_lt_2 | apply ln_monotone; [lra |]].
    apply (le_INR 2), (INR_lt 1). simpl. lra. }
  assert (HD' : 5000 <= D).
  { assert (eps ^ 2 <= 1 / 10000) by (clear - Heps Heps0; nra). clear - H Hsquare Hhalf HD. nra. }
  assert (1 <= ln (INR n)).
  { rewrite <- (ln_exp 1). pose proof exp_le_3. apply ln_monotone; [apply exp_pos | lra]. }
  destruct (floor_is_natural (2 * r)) as (K & HK & Hfloor); [lra |].
  exists K. split; [exact HK |]. constructor; fold D; lra.
Qed.

Section Consequences.
Context {N P eps r kappa : R} {K : nat} (Hregime : regime N P eps r kappa K).
Let root := sqrt (N * P).

Lemma K_at_least_2 : (2 <= K)%nat.
Proof. destruct Hregime. apply (INR_lt 1). simpl. lra. Qed.

Lemma root_squared : root * root = N * P.
Proof. destruct Hregime. apply sqrt_sqrt. lra. Qed.

Lemma root_large : 1 < root.
Proof. destruct Hregime. rewrite <- sqrt_1. apply sqrt_lt_1_alt. lra. Qed.

Lemma eps_times_root : 1 <= eps * root.
Proof.
  pose proof root_large. destruct Hregime.
  assert (Hpos : 0 < eps * root) by (apply Rmult_lt_0_compat; lra).
  assert (Hsquare : 1 <= (eps * root) ^ 2).
  { replace ((eps * root) ^ 2) with (eps ^ 2 * (root * root)) by ring. rewrite root_squared. lra. }
  clear - Hpos Hsquare. nra.
Qed.

(* As 1/P = D^(r - 1), comparing D^(k/2) with 1 / (P sqrt D) is comparing k + 3 with 2r. *)
Lemma root_power k : root ^ k * P * root = exp ((INR k + 3 - 2 * r) * ln (N * P) / 2).
Proof.
  pose proof root_large. destruct Hregime.
  assert (ln (N * P) = ln N + ln P) by (apply ln_mult; lra).
  assert (ln (N * P) = 2 * ln root) by (rewrite <- root_squared, ln_mult; lra).
  rewrite <- (exp_ln root), <- (exp_ln P) at 1 by lra. rewrite <- (exp_ln root) at 2 by lra.
  rewrite exp_power, <- !exp_plus. f_equal. nra.
Qed.

Lemma early_sizes_are_small k : (k + 3 <= K)%nat -> root ^ k * P * root <= 1.
Proof.
  intro Hk. apply le_INR in Hk. rewrite plus_INR in Hk. simpl in Hk. destruct Hregime.
  assert (HlnD : 0 < ln (N * P)) by (apply ln_positive; lra).
  rewrite root_power, <- exp_0. apply exp_monotone. nra.
Qed.

Lemma last_size_is_large k : K = (k + 2)%nat -> 1 <= root ^ k * P * root.
Proof.
  intro Hk. apply (f_equal INR) in Hk. rewrite plus_INR in Hk. simpl in Hk. destruct Hregime.
  assert (HlnD : 0 < ln (N * P)) by (apply ln_positive; lra).
  rewrite root_power, <- exp_0 at 1. apply exp_monotone. nra.
Qed.

End Consequences.
