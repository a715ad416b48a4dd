(* Step 1 (Lemma 2): a subject whose error is near the largest has many neighbours like it.

   [pull i j t] is what the games of i and j add to the score of i when the difference of their
   scores is overestimated by t. *)

From Coq Require Import Reals Lra Psatz List.
From Chainproof Require Import Statement Sums Graph.
Open Scope R_scope.

(* h never rises, and on [-1, 1] it falls at a rate between slow and fast. *)
Record falls (slow fast : R) (h : R -> R) : Prop := {
  never_rises : forall a b, a <= b -> h b <= h a;
  fall_rate : forall a b, -1 <= a -> a <= b -> b <= 1 ->
    slow * (b - a) <= h a - h b <= fast * (b - a);
}.

Lemma falls_mirror slow fast h : falls slow fast h -> falls slow fast (fun t => - h (- t)).
Proof.
  intros [Hmonotone Hrate]. split; intros a b; intros.
  - specialize (Hmonotone (- b) (- a)). lra.
  - specialize (Hrate (- b) (- a)). lra.
Qed.

Lemma falls_wider slow fast slow' fast' h :
  falls slow fast h -> slow' <= slow -> fast <= fast' -> falls slow' fast' h.
Proof.
  intros [Hmonotone Hrate] Hslow Hfast. split; [exact Hmonotone |].
  intros a b Ha Hab Hb. specialize (Hrate a b Ha Hab Hb). nra.
Qed.

(* The left side of the score equation of i, when the errors are e. *)
Definition score (V : list nat) (pull : nat -> nat -> R -> R) (e : nat -> R) (i : nat) : R :=
  sum V (fun j => pull i j (e i - e j)).

Definition curved V (adjacent : nat -> nat -> Prop) C4 kappa (pull : nat -> nat -> R -> R) :=
  forall i j, In i V -> In j V ->
  falls (C4 * indicator (adjacent i j)) (kappa * C4 * indicator (adjacent i j)) (pull i j).

(* Neighbours whose errors are more than d' below the top pull i down by at least C4 (d' - d).
   The others push it up by at most kappa C4 d. Only the score at the truth makes up the rest. *)
Lemma overlap V adjacent C4 kappa pull e top d d' i :
  curved V adjacent C4 kappa pull -> (forall j, In j V -> e j <= top) ->
  0 <= d -> d <= d' <= 1 -> In i V -> top - d <= e i ->
  C4 * (d' - d) * degree V adjacent i
  - C4 * (kappa * d + (d' - d)) * count V (fun j => adjacent i j /\ top - d' <= e j)
  <= sum V (fun j => pull i j 0) - score V pull e i.
Proof.
  intros Hcurved Htop Hd Hd' Hi Hnear. unfold degree, count, score.
  rewrite <- !sum_scale, <- !sum_minus. apply sum_le. intros j Hj.
  destruct (Hcurved i j Hi Hj) as [Hmonotone Hrate]. specialize (Htop j Hj).
  destruct (Rle_lt_dec (top - d') (e j)) as [Hinside | Houtside].
  - rewrite (indicator_iff (_ /\ _) (adjacent i j)) by tauto.
    specialize (Hrate (- d) 0). specialize (Hmonotone (- d) (e i - e j)). lra.
  - rewrite (indicator_false (_ /\ _)) by (intros [_ H]; lra).
    specialize (Hrate 0 (d' - d)). specialize (Hmonotone (d' - d) (e i - e j)). lra.
Qed.
