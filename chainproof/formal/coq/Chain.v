(* Steps 2 and 8: on the three events, errors that solve the score equations span at most 2 d_K.
   The thresholds are d_k = k w for k < K, and d_K = 40 kappa K w. *)

From Coq Require Import Reals Lra Lia Psatz List.
From Chainproof Require Import Statement Sums Elementary Regime Graph Growth Overlap.
Open Scope R_scope.

Section Chain.
Variables (V : list nat) (adjacent : nat -> nat -> Prop) (P eps r kappa C4 w : R) (K : nat).
Let dK := 40 * kappa * INR K * w.

(* The third event. With w = 12 eps T C2 / C4 the bound is 5 T C2 eps D. *)
Definition scores_small (pull : nat -> nat -> R -> R) : Prop :=
  forall i, In i V -> Rabs (sum V (fun j => pull i j 0)) <= C4 * (5 / 12 * w) * (size V * P).

Hypothesis HV : NoDup V.
Hypothesis Hregime : regime (size V) P eps r kappa K.
Hypothesis HC4 : 0 < C4.
Hypothesis Hw : 0 < w.
Hypothesis condition_b : dK <= 1.
Hypothesis Hdegrees : degrees_bounded V adjacent P eps.
Hypothesis Hexpands : expands V adjacent P eps.

Section NearTheTop.
Variables (pull : nat -> nat -> R -> R) (e : nat -> R) (top : nat).
Hypothesis Hcurved : curved V adjacent C4 kappa pull.
Hypothesis Hscores : scores_small pull.
Hypothesis Htop : In top V.
Hypothesis Hlargest : forall j, In j V -> e j <= e top.
Hypothesis Hequations : forall i, In i V -> e top - dK <= e i -> 0 <= score V pull e i.

Let within (d : R) (j : nat) : Prop := e top - d <= e j.

Lemma share q d d' :
  0 <= d -> d < d' <= dK -> q * (kappa * d + (d' - d)) <= (d' - d) - w / 2 ->
  overlaps V adjacent q (within d) (within d').
Proof.
  intros Hd Hd' Hq i Hi Hnear. unfold within in *. split; [lra |].
  pose proof (overlap V adjacent C4 kappa pull e (e top) d d' i Hcurved Hlargest Hd
                ltac:(lra) Hi Hnear) as Hoverlap.
  pose proof (Hequations i Hi ltac:(lra)) as Hequation.
  pose proof (proj1 (abs_le_iff _ _) (Hscores i Hi)) as Hnoise.
  pose proof (degree_lower V adjacent P eps i HV Hexpands Hi) as Hdegree.
  destruct Hregime as [_ _ HD _ Heps _ _ _ Hkappa _ _].
  set (m := degree V adjacent i) in *. set (D := size V * P) in *.
  set (x := count V (fun j => adjacent i j /\ e top - d' <= e j)) in *.
  assert (Hm : 5 / 6 * D <= m) by (clear - Hdegree Heps HD; nra).
  assert (Hx : (d' - d) * m - 5 / 12 * w * D <= (kappa * d + (d' - d)) * x)
    by (apply Rmult_le_reg_l with C4; lra).
  apply Rmult_le_reg_l with (kappa * d + (d' - d)); [clear - Hkappa Hd Hd'; nra |].
  apply (Rmult_le_compat_l m) in Hq; [| lra]. apply (Rmult_le_compat_l w) in Hm; lra.
Qed.

(* By (a), the share 1 / (4 kappa r) of the written proof is at least 25 eps. *)
Lemma early_share k :
  (k + 2 <= K)%nat -> overlaps V adjacent (25 * eps) (within (INR k * w)) (within (INR (S k) * w)).
Proof.
  intro Hk. apply le_INR in Hk. rewrite plus_INR in Hk. simpl in Hk. rewrite S_INR.
  pose proof (pos_INR k) as Hk0. destruct Hregime as [_ _ _ _ Heps _ _ _ Hkappa Ha HK].
  assert (Hbelow : INR k + 1 <= 40 * kappa * INR K) by (clear - Hk Hk0 Hkappa; nra).
  assert (Hsteps : kappa * INR k + 1 <= 2 * kappa * r) by (clear - Hk HK Hkappa; nra).
  assert (Hhalf : 25 * eps * (kappa * INR k + 1) <= 1 / 2) by (clear - Hsteps Ha Heps; nra).
  apply share; unfold dK; clear - Hw Hk0 Hbelow Hhalf; nra.
Qed.

Lemma last_share : overlaps V adjacent (39 / 40) (within (INR (K - 1) * w)) (within dK).
Proof.
  pose proof (K_at_least_2 Hregime) as HK. rewrite minus_INR by lia.
  apply le_INR in HK. simpl in *. destruct Hregime as [_ _ _ _ _ _ _ _ Hkappa _ _].
  assert (HKw : 2 * w <= INR K * w) by (clear - HK Hw; nra).
  apply share; unfold dK; clear - Hw HKw Hkappa; nra.
Qed.

Lemma most_are_near_the_top : size V / 2 < count V (fun j => e top - dK <= e j).
Proof.
  apply (reaches_majority V adjacent P eps r kappa K HV Hregime Hdegrees Hexpands
           (fun k => within (INR k * w))).
  - apply (count_member _ _ top Htop). unfold within. simpl. lra.
  - exact early_share.
  - exact last_share.
Qed.

End NearTheTop.

(* Only half of each score equation is used, and only near the extremes. The proof of existence
   needs the result in this form. *)
Theorem errors_span pull e :
  curved V adjacent C4 kappa pull -> scores_small pull ->
  (forall i, In i V -> (forall j, In j V -> e j - e i <= dK) -> 0 <= score V pull e i) ->
  (forall i, In i V -> (forall j, In j V -> e i - e j <= dK) -> score V pull e i <= 0) ->
  forall i j, In i V -> In j V -> e i - e j <= 2 * dK.
Proof.
  intros Hcurved Hscores Hhigh Hlow i j Hi Hj.
  destruct (largest_exists V e i Hi) as (top & Htop & Hlargest).
  destruct (largest_exists V (fun k => - e k) i Hi) as (bottom & Hbottom & Hsmallest).
  assert (Habove : size V / 2 < count V (fun k => e top - dK <= e k)).
  { apply (most_are_near_the_top pull); auto.
    intros k Hk Hnear. apply Hhigh; auto. intros l Hl. specialize (Hlargest l Hl). lra. }
  (* The same argument, with every sign reversed. *)
  assert (Hbelow : size V / 2 < count V (fun k => - e bottom - dK <= - e k)).
  { apply (most_are_near_the_top (fun k l t => - pull k l (- t)) (fun k => - e k)); auto.
    - intros k l Hk Hl. apply falls_mirror. auto.
    - intros k Hk. rewrite sum_opp, Rabs_Ropp, Ropp_0. auto.
    - intros k Hk Hnear. unfold score. rewrite sum_opp.
      rewrite (sum_eq _ _ (fun l => pull k l (e k - e l))) by (intros; f_equal; lra).
      enough (score V pull e k <= 0) by (unfold score in *; lra).
      apply Hlow; auto. intros l Hl. specialize (Hsmallest l Hl). lra. }
  destruct (majorities_meet V (fun k => e top - dK <= e k) (fun k => - e bottom - dK <= - e k))
    as (k & _ & Hk); [lra |].
  specialize (Hlargest i Hi). specialize (Hsmallest j Hj). lra.
Qed.

End Chain.
