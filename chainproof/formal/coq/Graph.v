(* The two events that concern the graph alone, and what they give by counting (Lemma 4). *)

From Coq Require Import Reals Lra Psatz List Classical.
From Chainproof Require Import Statement Sums Elementary.
Import ListNotations.
Open Scope R_scope.

Section Graph.
Variables (V : list nat) (adjacent : nat -> nat -> Prop) (P eps : R).

Definition degree (i : nat) : R := count V (adjacent i).

(* The set U together with its neighbours. *)
Definition reach (U : list nat) (j : nat) : Prop := In j U \/ exists i, In i U /\ adjacent i j.

Definition degrees_bounded : Prop := forall i, In i V -> degree i <= (1 + 5 * eps) * (size V * P).

(* Every set of at most ceil(1/P) subjects reaches nearly as many as it should. *)
Definition expands : Prop :=
  forall U, incl U V -> NoDup U -> 1 <= size U -> (size U - 1) * P < 1 ->
  (1 - 5 * eps) * (1 - (1 - P) ^ length U) * size V < count V (reach U).

(* So the lower bound on the degrees needs no event of its own. *)
Lemma degree_lower i :
  NoDup V -> expands -> In i V -> (1 - 5 * eps) * (size V * P) - 1 < degree i.
Proof.
  intros HV Hexpands Hi.
  assert (Hreach : (1 - 5 * eps) * (1 - (1 - P) ^ 1) * size V < count V (reach [i])).
  { apply (Hexpands [i]); rewrite ?size_cons, ?size_nil; try lra.
    - now intros j [<- | []].
    - repeat constructor. auto. }
  enough (count V (reach [i]) <= 1 + degree i) by lra.
  rewrite <- (count_single V i) by assumption. eapply Rle_trans; [| apply count_or].
  apply count_le. intros j [[-> | []] | (k & [-> | []] & Hk)]; auto.
Qed.

(* What U reaches lies in B, or is a neighbour outside B of one of its members. *)
Lemma reach_le U (B : nat -> Prop) outside :
  (forall i, In i U -> B i /\ count V (fun j => adjacent i j /\ ~ B j) <= outside) ->
  count V (reach U) <= count V B + size U * outside.
Proof.
  intro HU. apply Rle_trans with (count V (fun j => B j \/ exists i, In i U /\ adjacent i j)).
  { apply count_le. intros j [Hj | Hj]; [left; now apply HU | now right]. }
  induction U as [| i U IH].
  - rewrite size_nil, Rmult_0_l, Rplus_0_r. apply count_le. now intros j [Hj | (i & [] & _)].
  - specialize (IH (fun k Hk => HU k (or_intror Hk))). destruct (HU i) as [_ Hi]; [now left |].
    rewrite size_cons. eapply Rle_trans; [| eapply Rle_trans].
    2: apply (count_or V (fun j => B j \/ exists k, In k U /\ adjacent k j)
                         (fun j => adjacent i j /\ ~ B j)).
    + apply count_le. intros j [Hj | (k & [<- | Hk] & Hkj)]; [auto | tauto | eauto].
    + lra.
Qed.

(* Every member of A lies in B, with at least a share q of its neighbours. *)
Definition overlaps (q : R) (A B : nat -> Prop) : Prop :=
  forall i, In i V -> A i -> B i /\ q * degree i <= count V (fun j => adjacent i j /\ B j).

(* Step 3, for a subset of A of size s = ceil(t). *)
Lemma one_step q A B t :
  NoDup V -> degrees_bounded -> expands -> 0 < P -> q <= 1 -> overlaps q A B ->
  0 < t <= count V A -> t * P <= 1 ->
  exists s, t <= INR s < t + 1 /\ 1 <= INR s /\
    (1 - 5 * eps) * (1 - (1 - P) ^ s) * size V
    < count V B + INR s * ((1 - q) * ((1 + 5 * eps) * (size V * P))).
Proof.
  intros HV Hdegrees Hexpands HP Hq Hoverlaps Ht Hsmall.
  destruct (choose_subset V A t HV Ht) as (U & HU & Hincl & HA & Hsize).
  assert (Hone : 1 <= size U) by (apply (le_INR 1), (INR_lt 0); unfold size in Hsize; simpl; lra).
  exists (length U). do 2 (split; [assumption |]).
  eapply Rlt_le_trans; [apply Hexpands; auto; nra | apply reach_le].
  intros i Hi. destruct (Hoverlaps i) as [HB Hshare]; auto. split; [exact HB |].
  assert (count V (fun j => adjacent i j /\ ~ B j)
          = degree i - count V (fun j => adjacent i j /\ B j)) as ->.
  { unfold degree, count. rewrite <- sum_minus. apply sum_eq. intros. truth_table. }
  specialize (Hdegrees i (Hincl i Hi)). clear - Hq Hshare Hdegrees. nra.
Qed.

End Graph.
