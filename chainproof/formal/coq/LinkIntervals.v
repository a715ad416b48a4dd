(* The sign of a formula on a range of y, by the intervals and Taylor models of Coq.Interval. *)

From Coq Require Import Reals Lra Bool Nnat.
From Interval Require Import Specific_bigint Specific_ops Float_full Taylor_model Xreal Interval.
From Chainproof Require Import LinkFormulas.
Open Scope R_scope.
Open Scope lazy_bool_scope.

Module Floats := SpecificFloat BigIntRadix2.
Module I := FloatIntervalFull Floats.
Module Taylor := TM I.

Definition inside (range : I.type) (y : R) : Prop := contains (I.convert range) (Xreal y).

(* [true] stands for positive, and [false] for negative. *)
Definition signed (s : bool) (v : R) : Prop := if s then 0 < v else v < 0.

(* The value, or [Xnan] where the formula is not regular. *)
Fixpoint partial_value (e : formula) (y : R) : ExtendedR :=
  match e with
  | Number z => Xreal (IZR z)
  | Pi => Xreal PI
  | Y => Xreal y
  | Add a b => Xadd (partial_value a y) (partial_value b y)
  | Mul a b => Xmul (partial_value a y) (partial_value b y)
  | Opp a => Xneg (partial_value a y)
  | Inv a => Xinv (partial_value a y)
  | Pow a n => Xpower_int (partial_value a y) (Z.of_N n)
  | Exp a => Xexp (partial_value a y)
  | Ln a => Xln (partial_value a y)
  end.

Lemma partial_value_cases e y : partial_value e y = Xnan \/ partial_value e y = Xreal (value e y).
Proof.
  induction e; simpl; auto;
    repeat match goal with H : _ \/ _ |- _ => destruct H as [-> | ->] end; simpl; auto.
  - unfold Xinv'. destruct is_zero; auto.
  - destruct n; auto.
  - unfold Xln'. destruct is_positive; auto.
Qed.

Lemma inside_of_partial range e y :
  contains (I.convert range) (partial_value e y) -> inside range (value e y).
Proof.
  unfold inside. destruct (partial_value_cases e y) as [-> | ->]; trivial.
  now destruct (I.convert range).
Qed.

Definition interval_sign (range : I.type) : option bool :=
  match I.sign_strict range with Xgt => Some true | Xlt => Some false | _ => None end.

Lemma interval_sign_correct range s v : interval_sign range = Some s -> inside range v -> signed s v.
Proof.
  unfold interval_sign. generalize (I.sign_strict_correct range).
  destruct (I.sign_strict range); intros H [= <-] Hv; apply (H _ Hv).
Qed.

Definition has_sign (s : bool) (found : option bool) : bool :=
  match found with Some t => eqb s t | None => false end.

Lemma has_sign_correct s found : has_sign s found = true -> found = Some s.
Proof. now destruct s, found as [[|]|]. Qed.

Section Precision.
Variable bits : positive.
Let precision := Floats.PtoP bits.

(** * Plain intervals *)

Fixpoint enclosure (e : formula) (range : I.type) : I.type :=
  match e with
  | Number z => I.fromZ precision z
  | Pi => I.pi precision
  | Y => range
  | Add a b => I.add precision (enclosure a range) (enclosure b range)
  | Mul a b => I.mul precision (enclosure a range) (enclosure b range)
  | Opp a => I.neg (enclosure a range)
  | Inv a => I.inv precision (enclosure a range)
  | Pow a n => I.power_int precision (enclosure a range) (Z.of_N n)
  | Exp a => I.exp precision (enclosure a range)
  | Ln a => I.ln precision (enclosure a range)
  end.

Lemma enclosure_correct e range y : inside range y -> inside (enclosure e range) (value e y).
Proof.
  intros H. apply inside_of_partial. induction e; cbn [enclosure partial_value].
  - apply I.fromZ_correct.
  - apply I.pi_correct.
  - exact H.
  - now apply I.add_correct.
  - now apply I.mul_correct.
  - now apply I.neg_correct.
  - now apply I.inv_correct.
  - now apply I.power_int_correct.
  - now apply I.exp_correct.
  - now apply I.ln_correct.
Qed.

Definition sign_on (range : I.type) (e : formula) := interval_sign (enclosure e range).

Lemma sign_on_correct range e s y :
  sign_on range e = Some s -> inside range y -> signed s (value e y).
Proof. intros H Hy. eapply interval_sign_correct, enclosure_correct; eassumption. Qed.

(* The range that holds one number, and the range from it to 0. *)
Definition point (a : formula) : I.type := enclosure a (I.fromZ precision 0).
Definition up_to_zero (a : formula) : I.type := I.join (point a) (point (Number 0)).

Lemma inside_point a : inside (point a) (value a 0).
Proof. apply enclosure_correct, I.fromZ_correct. Qed.

Lemma inside_up_to_zero a y : value a 0 <= y <= 0 -> inside (up_to_zero a) y.
Proof.
  apply contains_connected; apply I.join_correct; [left | right];
    [apply (inside_point a) | apply (inside_point (Number 0))].
Qed.

(** * Taylor models, and bisection *)

Let order : Taylor.U := (precision, 6%nat).

Fixpoint model (e : formula) (range : I.type) : Taylor.T :=
  match e with
  | Number z => Taylor.const (I.fromZ precision z)
  | Pi => Taylor.const (I.pi precision)
  | Y => Taylor.var
  | Add a b => Taylor.add order range (model a range) (model b range)
  | Mul a b => Taylor.mul order range (model a range) (model b range)
  | Opp a => Taylor.opp order range (model a range)
  | Inv a => Taylor.inv order range (model a range)
  | Pow a n => Taylor.power_int (Z.of_N n) order range (model a range)
  | Exp a => Taylor.exp order range (model a range)
  | Ln a => Taylor.ln order range (model a range)
  end.

Lemma model_correct e range : Taylor.approximates range (model e range) (partial_value e).
Proof.
  induction e; cbn [model partial_value].
  - apply Taylor.const_correct, I.fromZ_correct.
  - apply Taylor.const_correct, I.pi_correct.
  - apply Taylor.var_correct.
  - now apply Taylor.add_correct.
  - now apply Taylor.mul_correct.
  - now apply Taylor.opp_correct.
  - now apply Taylor.inv_correct.
  - exact (Taylor.power_int_correct (Z.of_N n) order IHe).
  - now apply Taylor.exp_correct.
  - now apply Taylor.ln_correct.
Qed.

Definition model_enclosure e range := Taylor.eval order (model e range) range range.

Lemma model_enclosure_correct e range y :
  inside range y -> inside (model_enclosure e range) (value e y).
Proof.
  intros H. apply inside_of_partial.
  exact (Taylor.eval_correct order (model_correct e range) H).
Qed.

(* Whether [accept] holds of an enclosure of e on each piece of the range. The search stops at the
   first piece that it cannot settle, so a false claim fails quickly. *)
Fixpoint bisect (accept : I.type -> bool) (e : formula) (depth : nat) (range : I.type) : bool :=
  accept (enclosure e range) ||| accept (model_enclosure e range) |||
  match depth with
  | O => false
  | S depth =>
      let halves := I.bisect range in
      bisect accept e depth (fst halves) &&& bisect accept e depth (snd halves)
  end.

Lemma bisect_correct accept (P : R -> Prop) e y :
  (forall found v, accept found = true -> inside found v -> P v) ->
  forall depth range, bisect accept e depth range = true -> inside range y -> P (value e y).
Proof.
  intros HP. induction depth; intros range; cbn [bisect];
    (destruct (accept (enclosure e range)) eqn:A; [eauto using enclosure_correct|]);
    (destruct (accept (model_enclosure e range)) eqn:B; [eauto using model_enclosure_correct|]).
  - discriminate.
  - intros [left right]%andb_prop Hy. destruct (I.bisect_correct _ _ Hy); eauto.
Qed.

Definition keeps_sign (s : bool) (e : formula) (range : I.type) : bool :=
  bisect (fun found => has_sign s (interval_sign found)) e 80 range.

Lemma keeps_sign_correct s e range y :
  keeps_sign s e range = true -> inside range y -> signed s (value e y).
Proof.
  apply bisect_correct. intros found v H%has_sign_correct. now apply interval_sign_correct.
Qed.

Definition is_below (a b : I.type) : bool := has_sign true (interval_sign (I.sub precision b a)).

Lemma is_below_correct a b u v : is_below a b = true -> inside a u -> inside b v -> u < v.
Proof.
  intros H%has_sign_correct Hu Hv. apply Rminus_gt_0_lt.
  exact (interval_sign_correct _ _ _ H (I.sub_correct precision _ _ _ _ Hv Hu)).
Qed.

Definition stays_between (low high e : formula) (range : I.type) : bool :=
  let (low, high) := (point low, point high) in
  bisect (fun found => is_below low found &&& is_below found high) e 80 range.

Lemma stays_between_correct low high e range y :
  stays_between low high e range = true -> inside range y -> value low 0 < value e y < value high 0.
Proof.
  apply (bisect_correct _ (fun v => value low 0 < v < value high 0)).
  intros found v [A B]%andb_prop Hv. split; eauto using is_below_correct, inside_point.
Qed.

End Precision.
