(* The sign and the size of a formula on a range of y, by bisection. *)

From Coq Require Import Reals Lra Bool.
From Interval Require Import Xreal Interval.
From Chainproof Require Import LinkFormulas.
From Chainproof Require Export LinkEnclosures.
Open Scope R_scope.
Open Scope lazy_bool_scope.

(* [true] stands for positive, and [false] for negative. *)
Definition signed (s : bool) (v : R) : Prop := if s then 0 < v else v < 0.

Definition interval_sign (range : I.type) : option bool :=
  match I.sign_strict range with Xgt => Some true | Xlt => Some false | _ => None end.

Lemma interval_sign_correct range s v :
  interval_sign range = Some s -> inside range v -> signed s v.
Proof.
  unfold interval_sign. generalize (I.sign_strict_correct range).
  destruct (I.sign_strict range); intros H [= <-] Hv; apply (H _ Hv).
Qed.

Definition has_sign (s : bool) (found : option bool) : bool :=
  match found with Some t => eqb s t | None => false end.

Lemma has_sign_correct s found : has_sign s found = true -> found = Some s.
Proof. now destruct s, found as [[|]|]. Qed.

(* The same function, but no steep part is inverted, as its Taylor model seldom keeps off 0. *)
Fixpoint inverse (e : formula) : formula :=
  match e with Pow a n => Pow (inverse a) n | Exp a => Exp (Opp a) | _ => Inv e end.

Fixpoint undivided (e : formula) : formula :=
  match e with
  | Add a b => Add (undivided a) (undivided b)
  | Mul a b => Mul (undivided a) (undivided b)
  | Opp a => Opp (undivided a)
  | Inv a => inverse (undivided a)
  | _ => e
  end.

Lemma value_inverse e y : value (inverse e) y = / value e y.
Proof. induction e; trivial; simpl; [rewrite IHe; apply pow_inv | apply exp_Ropp]. Qed.

Lemma value_undivided e y : value (undivided e) y = value e y.
Proof. induction e; simpl; rewrite ?value_inverse; congruence. Qed.

Section Precision.
Variable bits : positive.
Let precision := Floats.PtoP bits.

Definition enclosure (e : formula) (range : I.type) : I.type := by_intervals precision range nil e.

Lemma enclosure_correct e range y : inside range y -> inside (enclosure e range) (value e y).
Proof. now apply by_intervals_correct. Qed.

Definition sign_on (range : I.type) (e : formula) := interval_sign (enclosure e range).

Lemma sign_on_correct range e s y :
  sign_on range e = Some s -> inside range y -> signed s (value e y).
Proof. intros H Hy. eapply interval_sign_correct, enclosure_correct; eassumption. Qed.

(* The range that holds one number, and the range between two. *)
Definition point (a : formula) : I.type := enclosure a (I.fromZ precision 0).
Definition between (a b : formula) : I.type := I.join (point a) (point b).

Lemma inside_point a : inside (point a) (value a 0).
Proof. apply enclosure_correct, I.fromZ_correct. Qed.

Lemma inside_between a b y : value a 0 <= y <= value b 0 -> inside (between a b) y.
Proof. apply contains_connected; apply I.join_correct; [left | right]; apply inside_point. Qed.

Lemma inside_join r s u v t :
  inside r u -> inside s v -> 0 < t <= 1 -> inside (I.join r s) (v + t * (u - v)).
Proof.
  intros A B Ht. assert (ends : inside (I.join r s) u /\ inside (I.join r s) v)
    by (split; apply I.join_correct; auto).
  destruct (Rle_lt_dec u v);
    [apply contains_connected with u v | apply contains_connected with v u]; try apply ends; nra.
Qed.

Section Bisection.
(* [otherwise] is another way to settle a piece. *)
Variables (accept : I.type -> bool) (e : formula) (otherwise : I.type -> bool).
Let form := undivided e.

(* A piece is split only if its midpoint is accepted, so a false claim fails quickly. *)
Fixpoint on_pieces fixed (depth : nat) (range : I.type) : bool :=
  accept (by_intervals precision range fixed form) |||
  accept (by_models precision range fixed form) |||
  otherwise range |||
  match depth with
  | O => false
  | S depth =>
      let halves := I.bisect range in
      let middle := I.meet (fst halves) (snd halves) in
      (accept (by_intervals precision middle fixed form) ||| otherwise middle)
      &&& on_pieces fixed depth (fst halves) &&& on_pieces fixed depth (snd halves)
  end.

(* Whether the range splits into pieces, with an enclosure of e on each that is accepted. *)
Definition bisect : I.type -> bool := on_pieces (fixed_parts precision form) 64.

Lemma bisect_correct (P : R -> Prop) range y :
  (forall found v, accept found = true -> inside found v -> P v) ->
  (forall piece, otherwise piece = true -> inside piece y -> P (value e y)) ->
  bisect range = true -> inside range y -> P (value e y).
Proof.
  intros HP other. unfold bisect. pose proof (fixed_parts_correct precision form).
  rewrite <- (value_undivided e) in *. fold form in other |- *.
  generalize 64%nat as depth. intros depth. revert range.
  induction depth; intros range; cbn [on_pieces];
    (destruct (accept (by_intervals _ range _ _)) eqn:A; [eauto using by_intervals_correct|]);
    (destruct (accept (by_models _ _ _ _)) eqn:B; [eauto using by_models_correct|]);
    (destruct (otherwise range) eqn:C; [eauto|]).
  - discriminate.
  - intros [[_ left]%andb_prop right]%andb_prop Hy. destruct (I.bisect_correct _ _ Hy); eauto.
Qed.

End Bisection.

Definition all_signed (s : bool) (found : I.type) : bool := has_sign s (interval_sign found).

Lemma all_signed_correct s found v : all_signed s found = true -> inside found v -> signed s v.
Proof. intros H%has_sign_correct. now apply interval_sign_correct. Qed.

Definition keeps_sign (s : bool) (e : formula) := bisect (all_signed s) e (fun _ => false).

Lemma keeps_sign_correct s e range y :
  keeps_sign s e range = true -> inside range y -> signed s (value e y).
Proof. apply bisect_correct; [apply all_signed_correct | easy]. Qed.

Definition is_below (a b : I.type) : bool := has_sign true (interval_sign (I.sub precision b a)).

Lemma is_below_correct a b u v : is_below a b = true -> inside a u -> inside b v -> u < v.
Proof.
  intros H%has_sign_correct Hu Hv. apply Rminus_gt_0_lt.
  exact (interval_sign_correct _ _ _ H (I.sub_correct precision _ _ _ _ Hv Hu)).
Qed.

Definition all_between (low high : formula) : I.type -> bool :=
  let (low, high) := (point low, point high) in
  fun found => is_below low found &&& is_below found high.

Lemma all_between_correct low high found v :
  all_between low high found = true -> inside found v -> value low 0 < v < value high 0.
Proof. intros [A B]%andb_prop Hv. split; eauto using is_below_correct, inside_point. Qed.

End Precision.
