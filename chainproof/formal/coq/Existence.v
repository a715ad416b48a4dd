(* The score equations have a solution, by Perron's method.

   Confine the errors to [-2, 2] and take the supremum of all subsolutions. It solves each equation
   except where it touches a wall. The chain shows that it cannot touch both walls, and as the
   scores sum to zero, one wall alone does no harm. Neither compactness nor the paper's
   Condition 1 is needed. *)

From Coq Require Import Reals Lra List Classical.
From Chainproof Require Import Statement Sums Overlap.
Open Scope R_scope.

Lemma sign_persists h x room :
  continuity_pt h x -> h x <> 0 -> 0 < room ->
  exists d, 0 < d <= room /\ forall t, x - d <= t <= x + d -> Rabs (h t - h x) < Rabs (h x).
Proof.
  intros Hcontinuous Hx Hroom. apply Rabs_pos_lt in Hx.
  destruct (Hcontinuous _ Hx) as (radius & Hradius & Hclose).
  exists (Rmin room (radius / 2)). split; [split; [apply Rmin_pos; lra | apply Rmin_l] |].
  intros t Ht. pose proof (Rmin_r room (radius / 2)). destruct (Req_dec x t) as [<- | Hne].
  - now rewrite Rminus_diag_eq, Rabs_R0.
  - apply Hclose. repeat split; [exact Hne | apply Rabs_def1; lra].
Qed.

Section Perron.
Variables (V : list nat) (pull : nat -> nat -> R -> R).
Hypothesis Hmonotone : forall i j a b, In i V -> In j V -> a <= b -> pull i j b <= pull i j a.
Hypothesis Hcontinuous : forall i j, continuity (pull i j).
Hypothesis Hantisymmetric : forall i j t, pull i j t = - pull j i (- t).

(* The score of i when its own error is t and the others' are e. *)
Let moved (e : nat -> R) (i : nat) (t : R) : R := sum V (fun j => pull i j (t - e j)).

Lemma moved_le e e' i t t' :
  In i V -> t' <= t -> (forall j, e j <= e' j) -> moved e i t <= moved e' i t'.
Proof.
  intros Hi Ht He. apply sum_le. intros j Hj. apply Hmonotone; auto. specialize (He j). lra.
Qed.

Lemma moved_continuous e i : continuity (moved e i).
Proof.
  unfold moved. generalize V. intro l. induction l as [| j l IH]; simpl; [reg |].
  apply (continuity_plus (fun t => pull i j (t - e j))); [| exact IH].
  apply (continuity_comp (fun t => t - e j)); [reg | apply Hcontinuous].
Qed.

Definition subsolution (e : nat -> R) : Prop :=
  (forall i, -2 <= e i <= 2) /\ forall i, In i V -> e i = -2 \/ 0 <= score V pull e i.

Lemma greatest_subsolution :
  exists e, subsolution e /\ forall v i, subsolution v -> v i <= e i.
Proof.
  assert (Hfloor : subsolution (fun _ => -2)) by (split; intros; [lra | now left]).
  assert (Hsup : forall i, {m | is_lub (fun x => exists v, subsolution v /\ x = v i) m}).
  { intro i. apply completeness; [| eauto]. exists 2. intros x (v & [Hv _] & ->). apply Hv. }
  set (e i := proj1_sig (Hsup i)).
  assert (Hupper : forall v i, subsolution v -> v i <= e i).
  { intros v i Hv. apply (proj1 (proj2_sig (Hsup i))). eauto. }
  assert (Hleast : forall i b, (forall v, subsolution v -> v i <= b) -> e i <= b).
  { intros i b Hb. apply (proj2 (proj2_sig (Hsup i))). intros x (v & Hv & ->). auto. }
  assert (Hbox : forall i, -2 <= e i <= 2).
  { split; [apply (Hupper _ i Hfloor) | apply Hleast; intros v [Hv _]; apply Hv]. }
  clearbody e. exists e. split; [split |]; auto.
  (* Were the score of i negative, every subsolution would stay some way below e i. *)
  intros i Hi. destruct (Req_dec (e i) (-2)); [now left | right].
  apply Rnot_lt_le. change (~ moved e i (e i) < 0). intro Hnegative. specialize (Hbox i).
  destruct (sign_persists _ (e i) (e i + 2) (moved_continuous e i _)) as (d & Hd & Hnear); try lra.
  enough (e i <= e i - d) by lra. apply Hleast. intros v Hv. apply Rnot_lt_le. intro Hhigh.
  destruct (proj2 Hv i Hi) as [| Hscore]; [lra |]. change (0 <= moved v i (v i)) in Hscore.
  assert (moved v i (v i) <= moved e i (e i - d)) by (apply moved_le; auto; lra).
  specialize (Hnear (e i - d) ltac:(lra)). rewrite (Rabs_left _ Hnegative) in Hnear.
  apply Rabs_def2 in Hnear. lra.
Qed.

(* A subject with a positive score can be raised, and that only raises the others' scores. *)
Lemma can_be_raised e i :
  subsolution e -> e i < 2 -> 0 < score V pull e i -> exists v, subsolution v /\ e i < v i.
Proof.
  intros [Hbox Hsub] Hroom Hpositive. change (0 < moved e i (e i)) in Hpositive.
  destruct (sign_persists _ (e i) (2 - e i) (moved_continuous e i _)) as (d & Hd & Hnear); try lra.
  specialize (Hnear (e i + d) ltac:(lra)).
  rewrite (Rabs_right (moved e i (e i))) in Hnear by lra. apply Rabs_def2 in Hnear.
  set (v k := if Nat.eq_dec k i then e i + d else e k).
  assert (Hv : forall k, k = i /\ v k = e i + d \/ k <> i /\ v k = e k).
  { intro k. unfold v. destruct Nat.eq_dec; auto. }
  assert (Habove : forall k, e k <= v k) by (intro k; destruct (Hv k) as [[-> ?] | [_ ?]]; lra).
  exists v. split; [split |].
  - intro k. specialize (Hbox k). destruct (Hv k) as [[-> ?] | [_ ?]]; lra.
  - intros k Hk. pose proof (moved_le e v k (v k) (v k) Hk (Rle_refl _) Habove) as Hraised.
    change (v k = -2 \/ 0 <= moved v k (v k)). destruct (Hv k) as [[-> Hvk] | [_ Hvk]].
    + rewrite Hvk in *. lra.
    + specialize (Hsub k Hk). change (e k = -2 \/ 0 <= moved e k (e k)) in Hsub.
      rewrite Hvk in *. lra.
  - destruct (Hv i) as [[_ ?] | [? _]]; [lra | tauto].
Qed.

Lemma scores_sum_to_zero e : sum V (score V pull e) = 0.
Proof.
  enough (sum V (score V pull e) = - sum V (score V pull e)) by lra.
  unfold score. rewrite sum_swap at 1. rewrite <- sum_opp. apply sum_eq. intros i _.
  rewrite <- sum_opp. apply sum_eq. intros j _. rewrite Hantisymmetric. do 2 f_equal. lra.
Qed.

(* The hypothesis is the conclusion of [Chain.errors_span]. *)
Theorem root_exists d :
  d <= 1 ->
  (forall e,
     (forall i, In i V -> (forall j, In j V -> e j - e i <= d) -> 0 <= score V pull e i) ->
     (forall i, In i V -> (forall j, In j V -> e i - e j <= d) -> score V pull e i <= 0) ->
     forall i j, In i V -> In j V -> e i - e j <= 2 * d) ->
  exists e, forall i, In i V -> score V pull e i = 0.
Proof.
  intros Hd Hspan. destruct greatest_subsolution as (e & He & Hgreatest). exists e.
  pose proof (scores_sum_to_zero e) as Hzero.
  assert (Hsuper : forall i, In i V -> e i = 2 \/ score V pull e i <= 0).
  { intros i Hi. pose proof (proj1 He i). apply NNPP. intro Hneither.
    destruct (can_be_raised e i He) as (v & Hv & Hraised); try lra.
    specialize (Hgreatest v i Hv). lra. }
  destruct He as [_ Hsub].
  destruct (classic (exists top, In top V /\ e top = 2)) as [(top & Htop & Hceiling) | Hclear].
  - apply terms_vanish; [| lra]. intros bottom Hbottom.
    destruct (Hsub bottom Hbottom) as [Hfloor |]; [| assumption].
    enough (e top - e bottom <= 2 * d) by lra. apply Hspan; auto; intros i Hi Hnear.
    + specialize (Hnear top Htop). destruct (Hsub i Hi); lra.
    + specialize (Hnear bottom Hbottom). destruct (Hsuper i Hi); lra.
  - intros i Hi. enough (- score V pull e i = 0) by lra.
    apply (terms_vanish V (fun j => - score V pull e j)); [| rewrite sum_opp; lra | exact Hi].
    intros j Hj. destruct (Hsuper j Hj); [destruct Hclear; eauto | lra].
Qed.

End Perron.
